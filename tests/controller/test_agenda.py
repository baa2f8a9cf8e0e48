"""The order in which statuses are written."""

from onbeat.controller.agenda import Agenda, Urgency
from onbeat.controller.tracked import Tracked


def test_news_goes_first_but_more_of_it_than_can_be_written_starves_no_routine_status():
    agenda, routine, news = Agenda(), Tracked(None), [Tracked(None) for _ in range(100)]
    agenda.add(routine, Urgency.ROUTINE)
    for each in news:
        agenda.add(each, Urgency.NEWS)
    assert agenda.take(30) == [*news[:30], routine]
