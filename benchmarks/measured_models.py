"""Every model that has a published score, and the command that trains it."""

from typing import NamedTuple

BUNDLED = "opinion-wide"
BERT = "google-bert/bert-base-chinese"


class Model(NamedTuple):
    what: str
    """Its row's name in a card's table."""
    corpus: str
    options: str
    seeds: int = 1
    dev: str = "dev"
    tests: tuple[str, ...] = ("test",)
    """Splits of its corpus, or another corpus's as ``name:split``."""
    verb: str = "train"
    """In it and in ``options``, ``{runs}`` is the folder of the models that came before."""

    @property
    def command(self) -> str:
        sets = f"--train {self.corpus}:train --dev {self.corpus}:{self.dev}"
        return f"{self.verb} {sets} {self.options}"


def _set(settings: str) -> str:
    return " ".join(f"--set {setting}" for setting in settings.split())


def _variants(name: str, first: Model, **variants: tuple[str, str]) -> dict[str, Model]:
    """Each variant is what it is, and the settings that it adds."""
    return {name: first} | {
        f"{name}-{suffix.replace('_', '-')}": first._replace(
            what=what, options=f"{first.options} {_set(settings)}"
        )
        for suffix, (what, settings) in variants.items()
    }


_LABELS = "--train wide:written --train everyday:train --train everyday:written"
_STUDENT = (
    f"{_LABELS} {'--train behaviours:written --train behaviours:composed ' * 2}"
    "--teacher-labelled {runs}/wide-passages.jsonl --teacher-labelled everyday:teacher-labelled "
    + _set(
        "rehearsal=false muon=true batch_tokens=6000 min_point_count=15 retyped_share=0.12 "
        "joined_share=0.15 swapped_share=0.1 masked_share=0.04 base_share=0"
    )
)

STEPS = {
    "opinion-wide-teacher": Model(
        "The BERT teacher",
        "wide",
        f"--recipe opinion --base {BERT} --train wide:written --train wide:train {_LABELS} "
        + _set(
            "epochs=1.75 learning_rate=1e-4 frozen_layers=4 encoder_dropout=false "
            "masked_share=0.03 retyped_share=0.04 evaluations=4"
        ),
    ),
    "opinion-wide-small-teacher": Model(
        "The small teacher",
        "wide",
        "--base {runs}/opinion-everyday --train wide:written --train everyday:written "
        + _set(
            "rehearsal=false muon=true epochs=3.5 learning_rate=2e-3 batch_tokens=4000 "
            "masked_share=0.05 swapped_share=0.1 retyped_share=0.1 min_point_count=5 "
            "evaluations=1 base_share=0"
        ),
    ),
    "wide-passages.jsonl": Model(
        "The teachers' labels",
        "wide",
        "--teacher {runs}/opinion-wide-teacher --teacher {runs}/opinion-wide-teacher "
        "--teacher {runs}/opinion-wide-small-teacher",
        verb="distill wide:unlabelled",
    ),
}
"""The steps on the way to the bundled model that have no published test score."""

_OPINION = {
    BUNDLED: Model(
        "The bundled model",
        "wide",
        f"--base {{runs}}/opinion-wide-small-teacher {_STUDENT} "
        + _set("epochs=2.8 learning_rate=2.5e-3 evaluations=4"),
        tests=("test", "everyday:test"),
    ),
    "opinion-everyday": Model(
        "The small encoder, from scratch",
        "everyday",
        "--recipe opinion --base small --train everyday:written "
        "--teacher-labelled everyday:teacher-labelled "
        + _set(f"embeddings_from={BERT} epochs=14 evaluations=14"),
    ),
    "opinion-lasted": Model(
        "On Chinese BERT",
        "lasted",
        f"--recipe opinion --base {BERT} {_set('epochs=3 evaluations=3')}",
    ),
    "opinion-aste-14res": Model(
        "On English BERT",
        "aste-v2-14res",
        "--recipe opinion --base google-bert/bert-base-uncased "
        + _set("epochs=10 batch_tokens=384 evaluations=5"),
    ),
    "token-tagger-laptop": Model(
        "On Chinese BERT",
        "zhijiang2019-laptop",
        f"--recipe token-tagger --base {BERT} {_set('batch_tokens=384 evaluations=3')}",
    ),
}

_BOUNDARY = _variants(
    "boundary-cote",
    Model(
        "The paper's model",
        "cote-baidu",
        f"--recipe boundary --base {BERT} {_set('epochs=1.5 evaluations=1')}",
    ),
    no_bigru=("Without the BiGRU", "bigru=false"),
)

_CHAR_CRF = _variants(
    "char-crf-bdci",
    Model("The whole model", "bdci2017", "--recipe char-crf"),
    no_words=("Without word vectors", "word_vectors=false"),
    no_position=("With one vector for each character", "position_vectors=false"),
    no_pos=("Without parts of speech", "pos_vectors=false"),
    no_crf=("With a softmax in place of the CRF", "crf=false"),
    sgd=("With the paper's SGD in place of Adam", "sgd=true"),
) | _variants(
    "char-crf-cote",
    Model(
        "Li et al.'s model",
        "cote-baidu",
        "--recipe char-crf "
        + _set(
            "position_vectors=false word_vectors=false pos_vectors=false "
            "position_pos_lstm=true dictionary=true"
        ),
    ),
    one_target=("Always one target", "one_target=true"),
)

_STATIC = Model("The whole model", "", "--recipe biregu --set vectors=en_core_web_lg", seeds=3)
_BILSTM_CRF = (
    "A plain BiLSTM-CRF",
    "domain_vectors=false regu=false attention=false second_layer=false",
)
_BIREGU = _variants(
    "biregu-laptop",
    _STATIC._replace(corpus="semeval2014-laptop"),
    no_attention=("Without attention", "attention=false"),
    no_regu=("With an LSTM in place of the ReGU", "regu=false"),
    no_domain=("Without domain vectors", "domain_vectors=false"),
    bilstm_crf=_BILSTM_CRF,
    bare_attention=(
        "With attention in place of the states, as in the paper",
        "residual_attention=false",
    ),
) | _variants(
    "biregu-restaurant",
    _STATIC._replace(corpus="semeval2014-restaurant"),
    bilstm_crf=_BILSTM_CRF,
)

_PLAIN = "ordered_neurons=false gcn=false attention=false last_state=true"
_BASELINES = {
    "lstm": ("A plain one-way LSTM", f"{_PLAIN} bidirectional=false"),
    "bilstm": ("A plain BiLSTM", _PLAIN),
}
_PAPERS_OG_ATT = Model("The paper's model", "", f"--recipe og-att {_set('piece_vectors=false')}", 3)
_OG_ATT = _variants(
    "og-att-nlpcc",
    _PAPERS_OG_ATT._replace(corpus="nlpcc2014"),
    pieces=("With vectors of each word's characters (the default)", "piece_vectors=true"),
    no_gcn=("Without the GCN", "gcn=false"),
    **_BASELINES,
) | _variants(
    "og-att-chnsenticorp",
    _PAPERS_OG_ATT._replace(corpus="chnsenticorp", dev="dev-clean", tests=("test-clean", "test")),
    **_BASELINES,
)

MODELS = _OPINION | _BOUNDARY | _CHAR_CRF | _BIREGU | _OG_ATT
