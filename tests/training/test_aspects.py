import random

import pytest
from support import python, save_table

import pingxi
from pingxi.files.reading import read_lexicon
from pingxi.modeling.lexicon import Lexicon

TOPICS = {
    "菜品": ["味道", "牛肉", "面条", "米饭", "豆腐"],
    "服务": ["态度", "店员", "老板", "经理", "服务员"],
}


def invented(count, seed):
    rng = random.Random(seed)
    aspects = rng.choices(sorted(TOPICS), k=count)
    return [["，".join(rng.sample(TOPICS[a], rng.randint(1, 3))) + "，今天", a] for a in aspects]


@pytest.fixture
def files(tmp_path):
    (tmp_path / "seeds.txt").write_text("菜品：味道\n服务：态度\n", encoding="utf-8")
    save_table(tmp_path / "raw.csv", [["评论"], *(row[:1] for row in invented(600, 0))], "gbk")
    save_table(tmp_path / "sample.csv", [["评论", "aspects"], *invented(60, 1)])
    return tmp_path


def test_the_main_nouns_are_proposed(run, files):
    assert run("aspects", files / "raw.csv", "--top", 10, "-o", files / "proposed.txt")[0] == 0
    assert set(read_lexicon(files / "proposed.txt").words) == {
        w for own in TOPICS.values() for w in own
    }


@pytest.mark.parametrize("given", [["seeds"], ["labelled"], ["seeds", "labelled"]])
def test_a_lexicon_grows_to_its_aspects_words_and_no_further(run, files, given):
    paths = {"seeds": files / "seeds.txt", "labelled": files / "sample.csv"}
    options = [f"--{name}={paths[name]}" for name in given]
    assert run("aspects", files / "raw.csv", *options, "-o", files / "grown.txt")[0] == 0
    grown = read_lexicon(files / "grown.txt").words
    assert {name: set(own) for name, own in grown.items()} == {
        n: set(own) for n, own in TOPICS.items()
    }


def test_latin_words_match_whole_and_the_longest_wins():
    lexicon = Lexicon({"food": ["Tea", "服务员餐"], "staff": ["服务员", "c++"]})
    assert lexicon.matches("steak, TEA, teas, 绿tea好, 服务员餐, 服务员, C++") == [
        *["food"] * 3,
        *["staff"] * 2,
    ]


def test_a_lexicon_gives_categories_and_aspects_without_torch(tmp_path):
    (tmp_path / "mine.txt").write_text("显示: 屏幕\n花费: 贵\n", encoding="utf-8")
    code = """if True:
        import sys, pingxi
        text = "屏幕很清晰，物流太慢，太贵了"
        print([o["category"] for o in pingxi.load(lexicon=sys.argv[1]).extract(text)])
        print(pingxi.load(sys.argv[1]).extract(text), "torch" in sys.modules)
    """
    assert python(code, tmp_path / "mine.txt").splitlines() == [
        "['显示', None, '花费']",
        "['显示', '花费'] False",
    ]


def test_editing_a_saved_lexicon_changes_the_model(run, files):
    from transformers import AutoModel, AutoTokenizer

    seeds, model = f"--set=seeds={files / 'seeds.txt'}", files / "model"
    assert (
        run(
            "train", "--recipe", "aspect-lexicon", "--train", files / "raw.csv", seeds, "-o", model
        )[0]
        == 0
    )
    with (model / "lexicon.txt").open("a", encoding="utf-8") as file:
        file.write("价格: 贵\n")
    assert pingxi.load(model).extract("味道太贵") == ["菜品", "价格"]
    inputs = AutoTokenizer.from_pretrained(model)(["味道太贵"])
    assert AutoModel.from_pretrained(model)(**inputs).aspect_vectors.tolist() == [[1, 0, 1]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("价格 贵", "line 1: write a name, a colon and words"),
        ("价格: 贵\n\n质量: 好 贵", "line 3: '贵' is already a word of 价格"),
        ("# none", "line 1: it lists no words"),
    ],
)
def test_a_bad_lexicon_is_named(refusal, tmp_path, content, message):
    (tmp_path / "a.txt").write_text(content, encoding="utf-8")
    assert f"a.txt, {message}" in refusal(
        "extract", "--text", "好", "--lexicon", tmp_path / "a.txt"
    )
