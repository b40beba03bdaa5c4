from tests.faults.storm import run_storm


def test_nothing_is_lost_or_let_through_while_the_daemon_is_killed(user):
    storm = run_storm(user, sessions=8, calls=600, kills=6)
    assert storm.problems() == {}
    assert storm.calls == 600
    assert storm.kills >= 3
    assert storm.daemons == 1
