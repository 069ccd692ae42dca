import pytest

from logreg.experiment.link_loading import load_linked_run


@pytest.mark.parametrize(
    ("name", "text", "expected", "reason"),
    [
        ("dropped", '["nope","island"]', ("island",), "There is no column “nope”"),
        ("interactions", '[["sex","nope"],["sex","island"]]', (("sex", "island"),), "There is no column “nope”"),
        ("baselines", '[["nope","a"]]', (), "There is no column “nope”"),
        ("baselines", '[["island","Atlantis"]]', (), "“island” has no level “Atlantis”"),
        ("baselines", '[["body_mass_g","1"]]', (), "“body_mass_g” is a number"),
    ],
)
def test_a_term_that_the_data_lacks_is_reported_and_the_others_apply(name, text, expected, reason):
    errors = []
    run = load_linked_run({"data": "penguins", name: text}, errors.append)
    assert getattr(run.experiment, name) == expected
    assert [error.name for error in errors] == [name]
    assert errors[0].reason.startswith(reason)


def test_terms_of_a_deselected_feature_are_retained_without_an_error():
    errors, terms = [], {"dropped": '["sex"]', "baselines": '[["island","Dream"]]'}
    run = load_linked_run({"data": "penguins", "features": '["body_mass_g"]'} | terms, errors.append)
    assert (errors, run.experiment.dropped, run.experiment.baselines) == ([], ("sex",), (("island", "Dream"),))
