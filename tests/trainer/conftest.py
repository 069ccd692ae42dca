from tests.estimator.conftest import family, make_data, students  # noqa: F401
