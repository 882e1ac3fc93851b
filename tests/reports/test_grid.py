from reports.page import Grid, escaped


def test_columns_line_up_even_with_a_combining_mark():
    text = Grid("T", ["Name", "R-1"], [["r̃", "9.50"], ["long name", "10.25"]]).as_text()
    assert text.splitlines() == [
        "T",
        "Name         R-1",
        "---------  -----",
        "r̃           9.50",
        "long name  10.25",
    ]


def test_text_stays_text_in_markdown():
    assert (
        escaped("a|b <i>*c*</i> [x](y) _z_ A_ij\n") == r"a\|b \<i\>\*c\*\</i\> [x\](y) \_z\_ A_ij "
    )
