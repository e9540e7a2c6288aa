import numpy as np
import pytest

from mocapstyle.features.declare import FeatureGroup, feature


@feature(unit="m", weight=2)
def total(values):
    return values.sum(axis=-1)


@feature(unit="m²", shape=(2, 2), weight=0.5)
def products(values):
    return values[..., None] * values[..., None, :]


@feature(unit="m", labels=("second", "first"))
def exchanged(values):
    return values[..., ::-1]


GROUP = FeatureGroup("toy", [total, products, exchanged], width=7)


def test_a_group_lays_its_weighted_features_end_to_end():
    assert GROUP(np.array([2, 3])).tolist() == [10, 2, 3, 3, 4.5, 3, 2]
    assert GROUP.labels == ["total", *["products"] * 4, "second", "first"]


def test_features_are_selected_by_name_in_their_own_shape():
    vectors = GROUP(np.array([[2, 3], [1, 0]]))
    assert GROUP.select(vectors, "total").tolist() == [10, 2]
    assert GROUP.read({"toy": vectors}, "products").tolist() == [[[2, 3], [3, 4.5]], [[0.5, 0], [0, 0]]]
    assert GROUP.columns("exchanged", "total").tolist() == [5, 6, 0]
    with pytest.raises(KeyError):
        GROUP.select(vectors, "totl")


def test_a_feature_may_weigh_differently_in_another_group():
    assert FeatureGroup("other", [total.weighted(3)], width=1)(np.array([2, 3])).tolist() == [15]
    assert total.weight == 2


def test_a_wrong_total_width_is_refused():
    with pytest.raises(ValueError, match="declared 4 wide, but its features have 5"):
        FeatureGroup("toy", [total, products], width=4)


def test_a_feature_that_gives_another_shape_than_it_declared_is_named():
    with pytest.raises(ValueError, match="products is declared as"):
        GROUP(np.ones(3))
