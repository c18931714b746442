import runpy
from pathlib import Path

from jlsm.datasets import load_classes, load_school
from jlsm.inputs.reading import read_dataset

TOP = Path(__file__).parents[1]


def test_the_school_reads_as_a_sparse_directed_survey_with_gaps():
    school = load_school()
    assert list(school.data.drinks.cat.categories) == ["never", "sometimes", "often", "always"]
    dataset = read_dataset(school.network, school.attributes, school.data, ties="directed")
    assert (len(dataset.nodes), len(dataset.items)) == (150, 15)
    assert 0.9 < len(dataset.answers.node) / (150 * 15) < 0.99
    assert 3 < dataset.network.ties.nnz / 150 < 6


def test_the_files_are_what_the_script_makes():
    pupils, nominations, _ = runpy.run_path(TOP / "benchmarks/make_school.py")["make_school"]()
    school = load_school()
    assert nominations.to_numpy().tolist() == school.network.to_numpy().tolist()
    assert pupils.to_csv().splitlines() == (TOP / "data/school_pupils.csv").read_text().splitlines()
    assert pupils.isna().equals(school.data.isna())


def test_the_classes_are_what_their_script_makes():
    pupils, nominations, _ = runpy.run_path(TOP / "benchmarks/make_classes.py")["make_classes"]()
    study = load_classes()
    assert nominations.to_numpy().tolist() == study.network.to_numpy().tolist()
    assert pupils.convert_dtypes().to_csv() == study.data.convert_dtypes().to_csv()
    sizes = study.data["classroom"].value_counts()
    assert (len(sizes), sizes.min(), sizes.max()) == (30, 18, 30)
