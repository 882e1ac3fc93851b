import numpy as np

from summarizers.selection import Windows


def test_windows_are_weighted_by_their_share_of_the_sentences():
    windows = Windows(np.array([2, 1]), np.array([3, 1, 2]))
    nan = np.nan
    joined = windows.join(np.array([[0.6, 0.2, 0.2], [1, nan, nan], [0.3, 0.7, nan]]))
    assert windows.candidates == [4, 2]
    np.testing.assert_allclose(joined, [[0.45, 0.15, 0.15, 0.25], [0.3, 0.7, nan, nan]])
