"""Ways in which a note scores well although it is plainly about something else."""

from memory.recall.languages import is_translation
from memory.recall.outcomes import Candidate
from memory.recall.signs import Genre, genre_of
from memory.recall.topic import Topic


def is_about_something_else(best: Candidate, topic: Topic) -> bool:
    return (
        _answers_another_question(best, topic)
        or (_is_about_another_name(best, topic) and not is_translation(best, topic))
        or _is_another_speakers(best, topic)
        or (topic.timely is not None and not topic.timely[best.row])
    )


def _answers_another_question(best: Candidate, topic: Topic) -> bool:
    """Two questions that open alike are close in meaning to the model, whatever they ask."""
    opens_alike = best.title.lower().split()[:1] == topic.text.lower().split()[:1]
    lacks_all = bool(topic.words) and topic.lacking_in(best.row) == topic.words
    return opens_alike and best.title.endswith("?") and lacks_all


def _is_about_another_name(best: Candidate, topic: Topic) -> bool:
    """A short fact has no room to answer for a name that no note has. An acronym is no name."""
    spellings = [word.spelling for word in topic.unmatched if word.is_name and topic.is_english]
    is_named = any(each[0].isupper() and not each.isupper() for each in spellings)
    return is_named and genre_of(best) is Genre.FACT


def _is_another_speakers(best: Candidate, topic: Topic) -> bool:
    """What Ada says of herself does not answer a question about Ben."""
    return topic.about_speakers is not None and not topic.about_speakers[best.row]
