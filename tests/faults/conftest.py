from hypothesis import settings

# `make stress` asks for this profile: many more examples, and other ones on every run.
settings.register_profile(
    "long", settings.get_profile("seeded"), derandomize=False, max_examples=2_000
)
