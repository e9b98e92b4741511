# Model-written and model-labelled. Each entry is one fact: two ways to say it, a contradiction of
# it, and a different fact about the same thing.
- say: The Plaza lounge at Lisbon has six showers, which must be booked at the desk.
  again: There are 6 showers in Lisbon's Plaza lounge; reserve one at the front desk.
  deny: Lisbon's Plaza lounge offers two showers that you reserve at the desk.
  other: The Plaza lounge at Lisbon serves hot food until nine in the evening.
- say: Small dogs may travel in the cabin if the dog and carrier weigh under 8 kg together.
  again: You can bring a small dog on board as long as it weighs less than 8 kg including its carrier.
  deny: Small dogs may not travel in the cabin, even if the dog and carrier weigh under 8 kg.
  other: Large dogs travel in the heated hold and need a rigid crate.
- say: A cello needs its own seat, which has to be booked by phone at least 48 hours before departure.
  again: To fly with a cello, call to buy an extra seat for it no later than 48 hours ahead of the flight.
  deny: A cello needs its own seat, which has to be booked by phone at least 24 hours before departure.
  other: A violin counts as hand luggage and fits in the overhead locker.
- say: Password reset links expire after 30 minutes.
  again: The link for resetting your password is only valid for thirty minutes.
  deny: A password reset link stays valid for 15 minutes.
  other: Passwords must be at least 12 characters long.
- say: Expense reports must be submitted within 60 days of the purchase.
  again: You have 60 days from the date of purchase to hand in your expense report.
  deny: Expense reports must be submitted within 90 days of the purchase.
  other: Expense reports are approved by your line manager.
- say: Sourdough starter can be kept in the fridge and fed once a week.
  again: If you refrigerate your sourdough starter, a weekly feeding is enough.
  deny: Sourdough starter cannot be kept in the fridge and fed once a week.
  other: Sourdough starter that smells of acetone is hungry.
- say: The VPN disconnects on hotel wifi because UDP is blocked; switching the client to TCP fixes it.
  again: Hotels often block UDP, which drops the VPN. Set the client to use TCP and it stays connected.
  deny: The VPN disconnects on hotel wifi because UDP is blocked; switching the client to TCP does not fix it.
  other: The VPN client must be updated before it accepts the new certificate.
- say: Left luggage at Porto airport costs 7 euros per bag per day.
  again: Porto airport will store a bag for 7 euros a day.
  deny: Storing luggage at Porto airport is 12 euros a day for each bag.
  other: Left luggage at Madrid airport costs 10 euros per bag per day.
- say: Unaccompanied minors between 5 and 11 must use the airline's escort service.
  again: Children aged 5 to 11 who fly alone are required to book the escort service.
  deny: Unaccompanied minors between 5 and 14 must use the airline's escort service.
  other: Children under 2 can fly on an adult's lap.
- say: Deleted projects can be restored from the trash by an administrator for 14 days.
  again: An admin can recover a deleted project from the trash within 14 days.
  deny: Deleted projects cannot be restored from the trash by an administrator.
  other: Archived projects are read-only and hidden from search.
- say: The metro from the airport to the city centre runs every 10 minutes and takes half an hour.
  again: Airport metro trains leave every ten minutes and reach downtown in about half an hour.
  deny: The metro from the airport to the city centre runs every 20 minutes and takes half an hour.
  other: A taxi from the airport to the city centre has a fixed fare.
- say: Bicycles are carried as checked baggage if they are packed in a box with the pedals removed.
  again: You can check in a bike provided you take off the pedals and put it in a box.
  deny: Bicycles are not carried as checked baggage, even packed in a box with the pedals removed.
  other: Electric bicycles are refused because of their batteries.
- say: Refunds go back to the original payment method and take 5 business days.
  again: Expect a refund within five working days, paid to the card or account you originally used.
  deny: Refunds are returned to the original payment method in 10 business days.
  other: Gift cards are valid for two years and have no cash value.
- say: Descale the espresso machine with citric acid, as vinegar damages the seals.
  again: Use citric acid rather than vinegar for descaling the espresso machine, since vinegar ruins its gaskets.
  deny: Never descale the espresso machine with citric acid, as vinegar damages the seals.
  other: Backflush the espresso machine with detergent every week.
- say: The staging database is wiped every Sunday night.
  again: Every Sunday night all data in the staging database gets erased.
  deny: The staging database is wiped every Friday night.
  other: The staging database is half the size of the production one.
- say: Pregnant passengers need a doctor's letter after week 28.
  again: From the 28th week of pregnancy you must bring a medical certificate to fly.
  deny: Pregnant passengers need a doctor's letter after week 32.
  other: Pregnant passengers can board early and ask for an aisle seat.
- say: Fast track security at Oslo is free for business class passengers.
  again: If you fly business class from Oslo, you can use the fast track security lane at no charge.
  deny: Fast track security at Oslo is not free for business class passengers.
  other: Security at Oslo is busiest between six and eight in the morning.
- say: The API allows 100 requests per minute for each key, and returns status 429 beyond that.
  again: Each API key is limited to 100 calls a minute; extra calls get a 429 response.
  deny: The API allows 600 requests per minute for each key, and returns status 429 beyond that.
  other: API keys can be rotated in the dashboard without downtime.
- say: Tomato seedlings should be hardened off for a week before they are planted outside.
  again: Before transplanting tomatoes outdoors, spend about a week hardening off the seedlings.
  deny: Tomato seedlings should not be hardened off for a week before they are planted outside.
  other: Tomato seedlings grow leggy when they get too little light.
- say: Wheelchair assistance is free but must be requested 48 hours before the flight.
  again: Ask for wheelchair help at least 48 hours ahead of departure; it costs nothing.
  deny: Wheelchair assistance is free but must be requested 72 hours before the flight.
  other: A passenger's own wheelchair is carried free in the hold.
- say: Visitors must sign in at reception and wear a badge at all times.
  again: All guests have to register at the reception desk and keep their badge on throughout the visit.
  deny: Visitors need not sign in at reception and wear a badge at all times.
  other: Visitors can park in the basement for three hours.
- say: The sleeping pods in Helsinki airport cost 15 euros an hour and are near gate 31.
  again: Helsinki airport rents nap pods by gate 31 for 15 euros per hour.
  deny: The sleeping pods in Helsinki airport cost 25 euros an hour and are near gate 31.
  other: Helsinki airport has a free sauna in the lounge near gate 52.
- say: Annual leave that is not used by March is lost.
  again: Any holiday days you have not taken by March expire.
  deny: Annual leave that is not used by June is lost.
  other: Annual leave requests need two weeks of notice.
- say: Die Gepäckaufbewahrung am Bahnhof kostet 6 Euro pro Tag und schließt um 22 Uhr.
  again: Am Bahnhof kostet die Gepäckaufbewahrung pro Tag 6 Euro, sie schließt um 22 Uhr.
  deny: Die Gepäckaufbewahrung am Bahnhof kostet 9 Euro pro Tag und schließt um 22 Uhr.
  other: Die Apotheke am Bahnhof ist auch am Sonntag geöffnet und nimmt nur Karten.
