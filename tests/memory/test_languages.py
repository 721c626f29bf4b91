"""Questions and notes in other languages than English."""

import pytest

from memory.text.languages import language_of, may_be_english
from tests.support.mcp import McpAgent
from tests.support.replies import ids, write

pytestmark = pytest.mark.any_database

FOREIGN = {
    "Wie lange dauern Sprints?": "de",
    "Musikgeschmack des Nutzers": "de",
    "WO IST DAS BACKUP": "de",
    "Wofür steht `connection refused by the host`?": "de",
    "plazo de devolución para clientes": "es",
    "donde estan las copias": "es",
    "Où sont les sauvegardes ?": "fr",
    "Gdzie są kopie zapasowe?": "pl",
    "Как настроить Redis cluster": "cyrillic",
    "Kubernetes cluster 怎么升级": "cjk",
    "バックアップはどこですか": "ja",
    "백업은 어디에 있나요": "hangul",
}
ENGLISH = [
    "Los Angeles De La Cruz contract",
    "Ludwig van der Waals email",
    "Institut für Physik address",
    "José García's birthday",
    "café opening hours",
    "a café in Paris",
    "tickets to the 千と千尋の神隠し show",
    "Иван Петров email",
    "田中 phone number",
    "What does 支付数据库重试失败错误 mean?",
    'error "Die Datei ist nicht vorhanden"',
    "MIT license OS support",
    "de_DE and es-ES locales",
    "ls -la du -sh",
    "cost per user per month",
    "ERR_CONN_42",
    "",
]


def test_a_language_shows_in_function_words_and_script_but_not_in_names_or_codes():
    assert {text: language_of(text) for text in FOREIGN} == FOREIGN
    assert [text for text in ENGLISH if not may_be_english(text)] == []


def test_the_english_model_names_the_setting_for_a_query_in_another_language(agent):
    def is_warned(tool, query):
        warnings = agent.call(tool, query=query)["warnings"]
        return any("HEARTWOOD_MODEL=multilingual" in each for each in warnings)

    assert is_warned("search", "备份什么时候运行？")
    write(agent, "Jörg Müller runs the backups every night.")
    assert is_warned("recall", "Wann laufen die Backups?")
    assert not is_warned("recall", "Does Jörg Müller run the backups?")


def test_the_multilingual_model_answers_across_languages(agent, settings):
    settings.EMBEDDING_MODEL = "multilingual"
    backups = write(agent, "Database backups are kept for 35 days.")
    allergy = write(agent, "The user is allergic to peanuts.")
    write(agent, "Releases go out on Tuesdays.")
    questions = {
        "Wie lange bewahren wir Sicherungen der Datenbank auf?": backups,
        "¿A qué es alérgico el usuario?": allergy,
        "数据库备份保留多久？": backups,
        "Erdnussallergie": allergy,
    }

    for caller, effort in [(agent, "careful"), (McpAgent(agent.secret), "normal")]:
        for query, note in questions.items():
            reply = caller.recall(query=query, effort=effort)
            assert (ids(reply)[0], reply["support"]) == (note, "strong"), query
            assert reply["unmatched"] == reply["warnings"] == []
    assert agent.recall(query="Wer hat die Fußball-WM gewonnen?")["evidence"] == "missing"


@pytest.mark.parametrize("effort", ["normal", "careful"])
def test_a_note_in_another_language_beats_one_that_only_shares_a_word(agent, settings, effort):
    settings.EMBEDDING_MODEL = "multilingual"
    write(agent, "Hotel towels are washed every day.")
    write(agent, "Meals on a trip are paid by the company.")
    answer = write(agent, "酒店住宿每晚最多可以花一百六十欧元。")

    reply = agent.recall(query="How much may a hotel cost per night?", effort=effort)

    assert (ids(reply)[0], reply["support"]) == (answer, "strong")
    explained = agent.explain_recall(recall_id=reply["recall_id"])["candidates"]
    assert explained[0]["reader_score"] is None
    assert effort == "normal" or explained[1]["reader_score"] is not None
