from tests.judge.conftest import jev, notes, opt_in, shared_notes  # noqa: F401
