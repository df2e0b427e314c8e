# What each measure in the report's tables means.
Relevance: How near the sentence is to what that user really wrote, as the cosine to the nearest sentence of their held-out review. Higher is better.
Entail: The share of sentences that follow from one of the product's training reviews, as a second model judges it.
D-1, D-2: Distinct words, and distinct pairs of words, as a share of all. Higher is more varied. "In a sentence" is the mean within each sentence.
ENTR: The entropy of words, pairs and triples in bits, as their geometric mean. Higher is more varied.
USR: The share of sentences that are distinct.
MAUVE: How much the sentences resemble the held-out reviews as a whole, from 0 to 1.
FMR: The share of sentences that name the feature which the user wrote about or, where the data has none, their review's top word.
FCR: The share of all features that some sentence names.
DIV: How many features two sentences share on average. Lower is more varied.
Controls: Simple stand-ins to beat. One always says "It is great.", one quotes any passage of the product's reviews, and one its most typical passage.
RMSE: The typical error of the predicted rating, on the reviews' scale. The baseline adds the user's and the product's usual departures to the mean rating.
Squared distance: How far the retriever's guess at a review lies from the real one. The baseline guesses the product's mean review. Lower is better.
HR@k: Hit rate. How often the right product is among the first k of the list.
MRR@k: The mean of 1 ÷ the right product's place, or 0 beyond place k. It rewards the first few places.
NDCG@k: Like MRR, with 1 ÷ log₂(1 + place), which is gentler on lower places.
Repeats, new: Steps to a product that the visit had already, and to one that it had not. Only the new ones are discoveries.
Tail: The fifth of the steps whose products are the least popular.
Coverage: The share of products that are ever listed.
Popularity: The mean number of training events of a listed product. Lower means fewer best sellers.
Models: >-
  "popular" lists the most popular products, and "own" the visit's own products first. "sknn" and "wknn" look at similar visits, and "gru4rec" is a
  neural network. "constant", "fixed" and "dynamic" blend sknn with gru4rec, the last two by propensity, which helps only if they beat "constant" and
  their "shuffled" twins. "ranker" weighs them all.
Basket models: '"together" is what serves, "ease" a linear model of what is bought together, and "trending" the recent best sellers.'
Propensity: How likely a product is to be seen at all, estimated from its number of events. γ is the exponent of the power law that those numbers follow.
z, α: z is how popular a visit's products are, in standard deviations from the mean visit. α shifts the curve that turns z into GRU4Rec's weight.
Bottom tenth ÷ top tenth: Accuracy on the least popular tenth of the steps, over that on the most popular, by the next product or by the visit so far. 1 means no bias.
