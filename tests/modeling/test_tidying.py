import pytest
from hypothesis import given, strategies
from support import reviews

from pingxi.modeling.tidying import tidied


@pytest.mark.parametrize(
    ("saved", "typed"),
    [
        ("很好&hellip;太贵", "很好…太贵"),
        ("很好&amp;hellip;&#22826;&#x8D35;", "很好…太贵"),
        ("很好&zwnj;。<br/>太贵\u200b", "很好。太贵"),
        ("很好&lt;BR /&gt;太贵", "很好\n太贵"),
        ('<p class="a">很<b>好</b></p>\r\n<p>太贵</p>', "很好\n太贵"),
        ("很好&nbsp;&nbsp;太贵", "很好\u00a0太贵"),
        (" ".join("WiFi很好 太贵！"), "WiFi很好 太贵！"),
        ("很\u3000好\u3000", "很好"),
    ],
)
def test_what_a_page_or_an_export_added_is_read_past(saved, typed):
    assert tidied(saved).text == typed


@pytest.mark.parametrize(
    "text", ["好吃 便宜", "A&B; R&D", "价格<100 >_<", "很好\n太贵", "very good"]
)
def test_what_a_person_typed_is_left_alone(text):
    assert tidied(text) is None


@given(strategies.lists(reviews | strategies.sampled_from(["&amp;", "<br>", "好 吃"]), max_size=4))
def test_each_character_knows_where_it_stood(pieces):
    review = "".join(pieces)
    if own := tidied(review):
        assert own.starts == sorted(own.starts)
        for character, start, end in zip(*own, strict=True):
            assert review[start:end] == character or review[start] in "&<" or character.isspace()
