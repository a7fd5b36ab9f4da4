import hashlib
import lzma
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import openpyxl
import pytest
from support import assert_offsets, words

from pingxi import PingxiError
from pingxi.data_scripts import all_corpora
from pingxi.data_scripts.builder import load_corpus
from pingxi.data_scripts.corpus import Source, hash_split
from pingxi.files.digests import file_digest
from pingxi.labelled import load_labelled
from pingxi.modeling.records import is_placed

CORPORA = all_corpora()
RECORD = '{"text":"好","opinions":[{"expression":{"text":"好","start":0,"end":1}}]}\n'
POLARITY_CSV = 'label,review\n0,"慢,凉"\n'
XML = """<sentences><sentence><text>Rice &amp; tea</text><aspectTerms>
<aspectTerm term="Rice" polarity="conflict" from="0" to="4"/>
<aspectTerm term="tea" polarity="positive" from="7" to="10"/></aspectTerms>
<aspectCategories><aspectCategory category="food"/></aspectCategories></sentence></sentences>"""

# For each format: a split, its invented files, and the text, opinions and other fields read.
SAMPLES = {
    "everyday:teacher-labelled": ([RECORD], "好", [(None, "好", None)], {}),
    "cote-baidu:test": (
        ['{"s": "西湖啊西湖", "ot": "西湖"}\n'],
        "西湖啊西湖",
        [("西湖", None, None)] * 2,
        {},
    ),
    "lasted:dev": (
        ["，5 菜 好 贵####[((1, 1), (2, 2), 'POS'), ((-1, -1), (3, 3), 'NEG')]\r\n"],
        "，5菜好贵",
        [("菜", "好", "positive"), (None, "贵", "negative")],
        {},
    ),
    "aste-v2-14res:dev": (
        ["hot green tea 's so so####[([1, 2], [4, 5], 'NEU')]\n"],
        "hot green tea 's so so",
        [("green tea", "so so", "neutral")],
        {},
    ),
    "bdci2017:train": (
        [
            [
                ["id"],
                [1, "没写", None, None, None],
                [2, "快递快，好", "快递;NULL;", "快;好;", "1;0;"],
            ]
        ],
        "快递快，好",
        [("快递", "快", "positive"), (None, "好", "neutral")],
        {},
    ),
    "bdci2017-semi:train": (["1,太慢,NULL;,慢;,-1;\n"], "太慢", [(None, "慢", "negative")], {}),
    "bdci2017-semi:unlabelled": (["1,太慢\n"], "太慢", [], {}),
    "zhijiang2019-makeup:train": (
        [
            "id,Reviews\n7,味道香，假货\n",
            "id,AspectTerms,A_start,A_end,OpinionTerms,O_start,O_end,Categories,Polarities\n"
            "7,味道,1,3,香,2,3,气味,正面\n7,_, , ,假货,4,6,真伪,负面\n",
        ],
        "味道香，假货",
        [("味道", "香", "positive"), (None, "假货", "negative")],
        {},
    ),
    "semeval2014-restaurant:test": (
        [XML],
        "Rice & tea",
        [("Rice", None, None), ("tea", None, "positive")],
        {"aspects": ["food"]},
    ),
    "citysearch:test": ([" a \n b \n", "Food Staff\nStaff\n"], "b", [], {"aspects": ["Staff"]}),
    "aichallenger2018:train": (
        ['id,content,dish_taste,dish_look,price_level\n1,"好\n吃",0,-2,-2\n'],
        "好\n吃",
        [],
        {"aspects": ["dish"]},
    ),
    "chnsenticorp:test-clean": (
        ['label\ttext_a\n1\t"好\n0\t见过\n', "label\ttext_a\n0\t见过\n"],
        '"好',
        [],
        {"sentiment": "positive"},
    ),
    "nlpcc2014:train": (
        ["", '\ufeff<review id="1">\r\n\r\n差<&\r\n</review>'],
        "差<&",
        [],
        {"sentiment": "negative"},
    ),
    "nlpcc2014:test": (
        ['<review id="0"  label="1">\n好\n</review>'],
        "好",
        [],
        {"sentiment": "positive"},
    ),
    "reviews-waimai:train": ([POLARITY_CSV], "慢,凉", [], {"sentiment": "negative"}),
    "reviews-shopping:train": ([POLARITY_CSV], "慢,凉", [], {"sentiment": "negative"}),
    "reviews-car:train": (
        ["content_id,content,subject\nx,贵且吵,价格\nx,贵且吵,舒适性\n"],
        "贵且吵",
        [],
        {"aspects": ["价格", "舒适性"]},
    ),
}


@pytest.fixture
def lay_out(tmp_path, monkeypatch):
    """Write a split's files, in their own formats, under a folder that PINGXI_DATA names."""
    monkeypatch.setenv("PINGXI_DATA", str(tmp_path))

    def write(data, contents):
        name, split = data.split(":")
        for source, content in zip(CORPORA[name].splits[split].sources, contents, strict=True):
            path = tmp_path / source.path
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.suffix == ".xlsx":
                workbook = openpyxl.Workbook()
                for row in content:
                    workbook.active.append(row)
                workbook.save(path)
            elif path.suffix == ".zip":
                with zipfile.ZipFile(path, "w") as archive:
                    archive.writestr(f"{path.stem}.csv", content)
            else:
                pack = lzma.compress if path.suffix == ".xz" else bytes
                path.write_bytes(pack(content.encode()))
        return name, split

    return write


@pytest.mark.parametrize("data", SAMPLES)
def test_each_format_gives_records(lay_out, data):
    contents, text, opinions, others = SAMPLES[data]
    name, split = lay_out(data, contents)
    if hash_split(text) not in CORPORA[name].splits[split].parts:
        split = hash_split(text)
    (record,) = load_corpus(CORPORA[name], split)[0]
    assert_offsets(text, record["opinions"])
    assert words(record.pop("opinions")) == opinions
    assert record == {"text": text, "sentiment": None, "aspects": None} | others


def test_repeated_words_are_placed_by_their_partner():
    from pingxi.data_scripts.placing import place_pair

    text = "好，好评，服务好"
    assert place_pair(text, "服务", "好", ())[1]["start"] == 7
    assert place_pair(text, None, "好", {0})[1]["start"] == 2
    assert place_pair("快递快", "快递", "快", ())[1]["start"] == 2


def test_unplaced_labels_are_counted_reported_and_missed(lay_out, run):
    lay_out("cote-baidu:test", ['{"s": "屏幕很清晰", "ot": "屏幕"}\n{"s": "很好", "ot": "电池"}\n'])
    _, output, _ = run("evaluate", "--data", "cote-baidu:test")
    assert "1 labels are not in their text" in output
    assert ["target", "100.00", "50.00", "66.67", "2"] in [
        line.split() for line in output.splitlines()
    ]
    assert "Exact match 50.00" in output


def test_an_edited_file_is_read_again(lay_out):
    for word in ("西湖", "黄山"):
        lay_out("cote-baidu:test", [f'{{"s": "{word}", "ot": "{word}"}}\n'])
        assert load_labelled("cote-baidu:test").texts == [word]


def test_a_damaged_file_is_named(lay_out):
    lay_out("cote-baidu:test", ["{"])
    with pytest.raises(PingxiError, match=r"cannot read .*test\.txt"):
        load_labelled("cote-baidu:test")


def test_a_download_must_match_its_checksum(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"data")
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/a.txt"
        try:
            with pytest.raises(PingxiError, match="does not match"):
                Source("mock/a.txt", url, "0" * 64).fetch()
            path = Source("mock/a.txt", url, hashlib.sha256(b"data").hexdigest()).fetch()
        finally:
            server.shutdown()
    assert path.read_bytes() == b"data"


def test_every_real_file_has_a_reader_and_its_checksum(corpora):
    sources = {
        s for corpus in CORPORA.values() for split in corpus.splits.values() for s in split.sources
    }
    files = {path for path in corpora.glob("*/**/*") if path.is_file()}
    assert all(source.sha256 or source.git_blob for source in sources if source.url)
    public = [source for source in sources if source.sha256]  # the others have no copy here
    ours = ("everyday", "wide")
    assert {s.fetch() for s in public} == {path for path in files if path.parent.name not in ours}
    for source in public:
        assert file_digest(source.fetch()) == source.sha256


def test_the_stand_off_labels_rebuild_the_whole_set(corpora):
    for split in ("train", "dev", "test", "written"):
        whole = load_labelled(str(corpora / f"everyday/{split}.jsonl"))
        rebuilt = load_labelled(f"everyday:{split}")
        assert (rebuilt.texts, rebuilt.opinions) == (whole.texts, whole.opinions)
    held_out = {
        text for split in ("dev", "test") for text in load_labelled(f"everyday:{split}").texts
    }
    pool = set(load_labelled("everyday:unlabelled").texts)
    assert len(pool) > 100_000
    assert not pool & held_out


@pytest.mark.usefixtures("corpora")
def test_the_hard_passages_are_rebuilt_and_are_no_part_of_a_scored_review():
    def stretches(texts):
        return {text[i : i + 14] for text in texts for i in range(max(len(text) - 13, 1))}

    hard = load_labelled("hard:train")
    assert len(set(hard.texts)) == 51_540
    for text, opinions in zip(hard.texts, hard.opinions, strict=True):
        assert_offsets(text, opinions)
    for scored in ("wide:dev", "wide:test", "everyday:dev", "everyday:test"):
        assert not stretches(hard.texts) & stretches(load_labelled(scored).texts)


@pytest.mark.usefixtures("corpora")
def test_citysearchs_test_sentences_are_in_no_other_split():
    train, dev, test = (
        {
            "".join(filter(str.isalnum, text.lower()))
            for text in load_labelled(f"citysearch:{split}").texts
        }
        for split in ("train", "dev", "test")
    )
    assert (train & test, dev & test, train & dev) == (set(), set(), set())


@pytest.mark.usefixtures("corpora")
@pytest.mark.parametrize(
    ("data", "size"),
    [
        ("lasted:dev", 2783),
        ("cote-baidu:test", 3658),
        ("citysearch:test", 1490),
        ("chnsenticorp:test-clean", 1200 - 331),
        ("nlpcc2014:test", 2500),
        ("semeval2014-laptop:test", 800),
    ],
)
def test_real_splits_have_their_published_size(data, size):
    labelled = load_labelled(data)
    assert len(labelled.texts) == size
    for text, opinions in zip(labelled.texts, labelled.opinions, strict=True):
        assert_offsets(text, filter(is_placed, opinions))
