# Retrieval cases for the sample base; run them with `kbtui eval`.
# The cases are model-labelled: the language model that wrote the sample documents also
# wrote these questions and chose their answers, so they catch regressions but are not an
# independent measure of search quality.
#
# A case lists the documents expected in the top k results (expected_kb_ids), or keywords
# that the right card holds (expected_topics).
queries:
  - id: q01
    query: "is BA business class to Rome a proper big seat or just economy?"
    expected_kb_ids: [ba-cabins]
    k: 3
  - id: q02
    query: "how much sleep will I get on the red-eye from New York to London"
    expected_kb_ids: [ba-london-new-york]
    k: 3
  - id: q03
    query: "will Ryanair charge me for a wheelie case"
    expected_kb_ids: [ryanair-fees]
    k: 3
  - id: q04
    query: "can I spend a few days in Iceland on my way to Boston"
    expected_kb_ids: [icelandair-stopover]
    k: 3
  - id: q05
    query: "my Lufthansa booking starts at Cologne station, what if the train runs late"
    expected_kb_ids: [lufthansa-rail]
    k: 3
  - id: q06
    query: "can I pick my dinner before flying Singapore Airlines"
    expected_kb_ids: [singapore-airlines-long-haul]
    k: 3
  - id: q07
    query: "who gets to wash on board the Emirates double-decker"
    expected_kb_ids: [emirates-fleet]
    k: 3
  - id: q08
    query: "landing at LHR T3 and leaving from T5, is 90 minutes enough"
    expected_kb_ids: [heathrow-terminals]
    k: 3
  - id: q09
    query: "cheapest way to King's Cross after I land at Heathrow"
    expected_kb_ids: [heathrow-to-london]
    k: 3
  - id: q10
    query: "how do I avoid getting ripped off by a cab at Kennedy airport"
    expected_kb_ids: [jfk-ground-transport]
    k: 3
  - id: q11
    query: "can I see the waterfall in Singapore during a three hour wait"
    expected_kb_ids: [changi-layover]
    k: 3
  - id: q12
    query: "flying Toronto to Rome via Amsterdam, where do I go through immigration"
    expected_kb_ids: [schiphol-transfers]
    k: 3
  - id: q13
    query: "which Tokyo airport is better if my hotel is downtown"
    expected_kb_ids: [tokyo-airports]
    k: 3
  - id: q14
    query: "do I do American customs in Ireland or when I land"
    expected_kb_ids: [dublin-preclearance]
    k: 3
  - id: q15
    query: "do I have to go through security again changing planes at ATL"
    expected_kb_ids: [atlanta-connections]
    k: 3
  - id: q16
    query: "does a first class ticket from Chicago to Denver get me into the club"
    expected_kb_ids: [getting-into-lounges]
    k: 3
  - id: q17
    query: "why was I refused entry with the lounge card from my bank"
    expected_kb_ids: [priority-pass]
    k: 3
  - id: q18
    query: "I'm Sapphire, can my wife come into the lounge with me"
    expected_kb_ids: [oneworld-lounge-access]
    k: 3
  - id: q19
    query: "somewhere to wash and have breakfast after landing before a meeting"
    expected_kb_ids: [arrivals-lounges]
    k: 3
  - id: q20
    query: "can I put a Lufthansa flight on my United frequent flyer account"
    expected_kb_ids: [airline-alliances]
    k: 3
  - id: q21
    query: "how much do I have to spend to get BA Silver"
    expected_kb_ids: [ba-club-tier-points]
    k: 3
  - id: q22
    query: "should I use points or just pay cash for this flight"
    expected_kb_ids: [spending-miles]
    k: 3
  - id: q23
    query: "I haven't flown in ages, how do I stop losing my points"
    expected_kb_ids: [keeping-miles-alive]
    k: 3
  - id: q24
    query: "will another airline give me gold if I already have it with a competitor"
    expected_kb_ids: [status-matches]
    k: 3
  - id: q25
    query: "got into Madrid from Berlin four hours late, am I owed anything"
    expected_kb_ids: [eu-passenger-rights]
    k: 3
  - id: q26
    query: "stuck overnight in Paris because of a storm, who pays for the room"
    expected_kb_ids: [eu-passenger-rights]
    k: 3
  - id: q27
    query: "booked the wrong date an hour ago on a US airline, can I undo it"
    expected_kb_ids: [us-refund-rights]
    k: 3
  - id: q28
    query: "gate agent is asking people to take a later flight, what should I ask for"
    expected_kb_ids: [overbooking]
    k: 3
  - id: q29
    query: "my suitcase never showed up, what now"
    expected_kb_ids: [delayed-baggage]
    k: 3
  - id: q30
    query: "I booked two airlines myself, what happens if the first one is delayed"
    expected_kb_ids: [separate-tickets]
    k: 3
  - id: q31
    query: "can I just get off at the layover and not take the last flight"
    expected_kb_ids: [hidden-city-ticketing]
    k: 3
  - id: q32
    query: "want to arrive in Lisbon and leave from Madrid without buying two singles"
    expected_kb_ids: [open-jaw-and-stopovers]
    k: 3
  - id: q33
    query: "do I need an ESTA if I'm only passing through Miami"
    expected_kb_ids: [us-connections]
    k: 3
  - id: q34
    query: "keep waking up at 3am after a long trip"
    expected_kb_ids: [jet-lag]
    k: 3
  - id: q35
    query: "is a portable charger allowed in my hold luggage"
    expected_kb_ids: [packing-batteries-and-liquids]
    k: 3
  - id: q36
    query: "how do I know if my BA plane has the new seats with doors"
    expected_kb_ids: [ba-club-suite]
    k: 3
  - id: q37
    query: "best business class for a honeymoon where we can sleep next to each other"
    expected_kb_ids: [qatar-qsuite]
    k: 3
  - id: q38
    query: "I'm tall, should I pay for Economy Plus or the cabin above it"
    expected_kb_ids: [premium-economy]
    k: 3
  - id: q39
    query: "scared of bumpy flights, which row should I pick"
    expected_kb_ids: [long-haul-economy-aircraft]
    k: 3
  - id: q40
    query: "will we be split up from the kids on the cheapest fare"
    expected_kb_ids: [basic-economy]
    k: 3
  - id: q41
    query: "is it true that tickets are cheaper if you buy on Tuesdays"
    expected_kb_ids: [booking-windows]
    k: 3
  - id: q42
    query: "price went up when I searched again, are they tracking me"
    expected_kb_ids: [fare-buckets]
    k: 3
  - id: q43
    query: "how much should I offer in the auction for a better seat"
    expected_kb_ids: [upgrade-offers]
    k: 3
  - id: q44
    query: "should I book Christmas flights now or wait for a sale"
    expected_kb_ids: [holiday-peaks, booking-windows]
    k: 5
  - id: q45
    query: "airline cancelled my flight, how do my rights differ in Europe and America"
    expected_kb_ids: [eu-passenger-rights, us-refund-rights]
    k: 5
  - id: q46
    query: "how do BA and Qatar compare for privacy in business"
    expected_kb_ids: [ba-club-suite, qatar-qsuite]
    k: 5
  - id: q47
    query: "what month is cheapest for going to Europe from the States"
    expected_topics: [mid-January, March]
    k: 3
  - id: q48
    query: "how big a battery pack can I bring on a plane"
    expected_topics: [160 Wh, approval]
    k: 3
  - id: q49
    query: "how long do I have to complain about a cracked suitcase"
    expected_topics: [7 days, Montreal Convention]
    k: 3
  - id: q50
    query: "why does my free flight with miles come with a huge bill"
    expected_topics: [surcharge, YQ]
    k: 3
