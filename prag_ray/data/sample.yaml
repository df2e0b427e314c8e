# The phrases of the synthetic sample. They are model-written and describe no real product.
brands: [Alder, Basalt, Cirrus, Dunlin, Ember, Fjell]
categories:
  tent: Camping > Tents
  backpack: Camping > Backpacks
  sleeping bag: Camping > Sleeping bags
  rain jacket: Clothing > Jackets
  walking boots: Clothing > Boots

# For each kind of item and each taste: praise, then complaints.
kinds:
  tent:
    weight:
      - [I really like that the whole tent weighs about a kilo and packs down very small., I love how light this tent is in my pack., We found that it is light enough to carry all day without noticing.]
      - [My one complaint is that the steel poles make this tent far too heavy to carry., I found the tent heavy and bulky in my pack.]
    weather:
      - [For me the best part is that the flysheet keeps the inside dry through a whole night of rain., We stayed completely dry in a heavy storm., The taped seams let no rain in.]
      - [Sadly I found that rain drips through the seams within an hour., We woke up in a puddle because the floor leaks.]
    comfort:
      - [I was pleased to see that there is plenty of room to sit up and stretch out comfortably., I slept well because the inside is roomy and airy., In my experience the mesh vents keep it airy and comfortable on warm nights.]
      - [For me the inside is cramped and stuffy for two adults., I could not get comfortable under such a low roof.]
    price:
      - [I have to say that it costs half as much as similar tents and feels just as good., I think the low price is a bargain for a full tent., The price is low and includes pegs and a groundsheet.]
      - [My one complaint is that it is overpriced for such a basic tent., I paid a high price and the groundsheet still costs extra.]
  backpack:
    weight:
      - [My favourite thing is that the aluminium frame makes this a very light pack for its size., I was surprised by how little the empty pack weighs., I really like that it weighs almost nothing and still holds a week of gear.]
      - [Sadly I found that the pack is heavy even before anything goes in it., I find the thick frame adds far too much weight.]
    weather:
      - [We found that the waterproof lining keeps clothes dry in a downpour., My gear stayed dry through three days of rain., The built-in rain cover sheds water very well.]
      - [For me the fabric soaks through in light rain., My spare clothes got wet because the zips let water in.]
    comfort:
      - [For me the best part is that the padded hip belt makes heavy loads comfortable., I find the soft shoulder straps comfortable all day., I was pleased to see that the mesh back panel is cool and comfortable on long climbs.]
      - [My one complaint is that the thin straps dig painfully into the shoulders., My back ached because the padding is so hard.]
    price:
      - [In my experience it is a very affordable pack with pockets to spare., I think it is excellent value for the money., The price is far lower than this build quality suggests.]
      - [Sadly I found that it is too expensive for a pack with so few pockets., I do not think it justifies the steep price.]
  sleeping bag:
    weight:
      - [I have to say that the down filling is very light and packs to the size of a loaf., I like that this bag adds almost no weight to my load., My favourite thing is that it is a featherweight bag that squeezes into a tiny sack.]
      - [For me the bag is heavy and fills half a rucksack., I found it too heavy to take on a long walk.]
    weather:
      - [I really like that the outer shell sheds dew and drizzle so the filling stays dry., I stayed warm and dry on a damp and frosty night., It stays warm even in wet and windy weather.]
      - [My one complaint is that the filling clumps as soon as the weather turns damp., I was cold and wet after a little drizzle.]
    comfort:
      - [We found that the brushed lining is soft and cosy against the skin., I sleep comfortably on my side thanks to the wide cut., For me the best part is that the padded hood is as comfortable as a pillow.]
      - [Sadly I found that the lining is scratchy and the cut is uncomfortably tight., I slept badly because there is no room to turn over.]
    price:
      - [I was pleased to see that it is a cheap bag that does the job of a costly one., I was glad to find a proper bag at such a low price., The price is modest and a storage sack comes free.]
      - [For me the price is much too high for a summer bag., I feel it costs twice what it should.]
  rain jacket:
    weight:
      - [In my experience the jacket is so light that it folds into its own pocket., I carry it everywhere because it weighs next to nothing., I have to say that the thin fabric is remarkably light and easy to pack.]
      - [My one complaint is that the jacket is heavy and takes up a lot of space., I leave it at home because it weighs so much.]
    weather:
      - [My favourite thing is that rain beads off the fabric even after hours outside., I stayed dry in driving rain and strong wind., The deep hood keeps wind and rain off the face.]
      - [Sadly I found that rain gets in through the front zip., My shoulders were soaked after a short shower.]
    comfort:
      - [I really like that the stretchy fabric is soft and moves comfortably with the arms., I never feel sweaty because the vents breathe so well., We found that the fleece collar is soft and comfortable under the chin.]
      - [For me the stiff collar rubs the neck raw., I feel clammy and uncomfortable in it within minutes.]
    price:
      - [For me the best part is that it is an inexpensive jacket that looks like a premium one., I think it is a real bargain at this price., The low price makes it easy to kit out a whole family.]
      - [My one complaint is that it is far too pricey for a plain shell., I regret spending so much money on such a simple jacket.]
  walking boots:
    weight:
      - [I was pleased to see that these boots are as light as running shoes., My legs stay fresh because the boots weigh so little., In my experience the foam midsole keeps the weight very low.]
      - [Sadly I found that the thick soles make these boots very heavy., My legs tire quickly under the weight of these boots.]
    weather:
      - [I have to say that the waterproof membrane keeps socks dry in bogs and streams., My feet stayed dry through a week of wet weather., The sealed tongue keeps rain and slush out.]
      - [For me water leaks in at the toe on wet grass., My socks were soaked after the first puddle.]
    comfort:
      - [My favourite thing is that the cushioned insoles are comfortable straight out of the box., I get no blisters thanks to the soft padded heel., I really like that the wide toe box stays comfortable on long descents.]
      - [My one complaint is that the hard heel causes painful blisters., My toes were pinched and sore after a mile.]
    price:
      - [We found that they cost very little for real leather boots., I think these boots are great value for money., The price is fair and spare laces are included.]
      - [Sadly I found that they are overpriced for synthetic boots., I expected much more for such a high price.]

openers:
  - ""
  - ""
  - I bought this for a trip to the {place}.
  - We took it to the {place} in {month}.
  - Mine arrived in {month}.
  - This was a present for my walks in the {place}.
places: [hills, lakes, moors, islands, mountains, forest, fells, highlands]
months: [March, April, May, June, July, August, September, October]
closers:
  happy: ["", "", Love it!, Would buy again., Very pleased., Five stars from me.]
  unhappy: ["", "", Not for me., I sent it back., Disappointed.]
