"""The settings of the first release, whose stored fingerprints hold every one of them.

Any later setting enters a fingerprint only where it differs from its default, so adding one leaves
finished stages current. This list never changes.
"""

_KEYS = {
    "": "seed",
    "data": "split scale dates shard_reviews",
    "encoder": "model cpu_precision batch_tokens",
    "retriever": "batch_size learning_rate weight_decay anneal epochs patience epoch_steps tie "
    "width layers heads factors dropout rating_weight tokens history skip "
    "min_id_reviews max_ids",
    "keywords": "batch_size learning_rate weight_decay anneal epochs patience epoch_steps head "
    "model layers beams vocabulary max_reviews",
    "marginal": "strength tolerance samples swap tuning_pairs",
    "points": "filter min_quality same related per_item",
    "explain": "method candidates keyword_weight support_weight quality_weight max_doubt",
    "reader": "model adapter tuned languages instruction positive_question negative_question "
    "min_tokens max_tokens prompt_tokens cpu_precision batch_tokens",
    "tuning": "batch_size learning_rate weight_decay anneal epochs patience epoch_steps "
    "drafts rank",
    "check": "enabled model threshold max_hesitation names_model batch_tokens",
    "events": "min_item_events idle_minutes from_reviews",
    "sessions": "model",
    "sknn": "neighbours sample",
    "wknn": "neighbours sample",
    "gru4rec": "units batch_size negatives sampling_power regularisation elu embedding_dropout "
    "hidden_dropout learning_rate momentum epochs",
    "ranker": "targets trees leaves learning_rate",
    "evaluate": "pairs judged judge_model mauve_model agreement",
    "compare": "pairs max_words words encoder_model sheet_pairs",
    "att2seq": "batch_size learning_rate weight_decay anneal epochs patience epoch_steps ids "
    "width layers",
    "nrt": "batch_size learning_rate weight_decay anneal epochs patience epoch_steps ids "
    "width layers",
    "peter": "batch_size learning_rate weight_decay anneal epochs patience epoch_steps width "
    "layers heads",
    "pepler": "batch_size learning_rate weight_decay anneal epochs patience epoch_steps model "
    "tolerance layers warm_epochs",
    "sum": "batch_size learning_rate weight_decay anneal epochs patience epoch_steps model "
    "tolerance",
    "optimus": "batch_size learning_rate weight_decay anneal epochs patience epoch_steps model "
    "tolerance layers warm_epochs encoder_model latent tune_encoder",
}

FIRST_SETTINGS = frozenset(
    f"{section}.{key}".lstrip(".") for section, keys in _KEYS.items() for key in keys.split()
)
