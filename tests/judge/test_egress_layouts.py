"""Secrets and account numbers that are laid out as people paste them."""

import pytest

from judge.egress.patterns import secret_kinds
from judge.egress.scrubber import scrub
from tests.judge.test_egress import candidate, decide

pytestmark = pytest.mark.any_database


@pytest.mark.parametrize(
    "text",
    [
        "Password:\nXk29!vqLm3",
        "Password:\nPassword:\nswordfish",
        "**Password:**\r\n\r\n`Xk29!vqLm3` (rotated monthly)",
        "## Password\n\n```text\nXk29!vqLm3\n```",
        "db:\n  password:\n    Xk29!vqLm3\n  port: 5432",
        "db:\n  password: >-\n    Xk29!vqLm3",
        "- name: DB_PASSWORD\n  value: Xk29vqLm3",
        "api_key:\n  Xk29vqLm3Xk29vqLm3",
        "<password>Xk29vqLm3</password>",
        '<db:AdminPassword type="plain">\n  open sesame\n</db:AdminPassword>',
        "<password><![CDATA[Xk29vqLm3]]></password>",
        '<property name="password">Xk29vqLm3</property>',
        '<add key="DbPassword" value="Xk29vqLm3"/>',
        "<key>Password</key>\n<string>Xk29vqLm3</string>",
        "<apiKey>Xk29vqLm3Xk29vqLm3</apiKey>",
        "mysql -u root -pXk29vqLm3 prod",
        "Run `mysql -uroot -p1234`.",
        "mysqldump prod -h db \\\n  -p'Xk29 vqLm3' > dump.sql",
        'mysql -e "select 1; select 2" -pXk29vqLm3',
        "sshpass -p Xk29vqLm3 ssh -p22 db",
        "docker login -u ci -p Xk29vqLm3",
        "redis-cli -p 6379 -a Xk29vqLm3",
        "| user | password |\n|---|---|\n| root | Xk29!vqLm3 |",
        "user | **Password** (prod) | port\n:-- | --- | --:\na\\|b | n/a | 22\nc | swordfish | 22",
        "| Field | Value |\n|---|---|\n| Password | `Xk29!vqLm3` |",
        "| service | API key |\n|---|---|\n| maps | Xk29vqLm3Xk29vqLm3 |",
        "user,password\nroot,Xk29!vqLm3",
        "user\tpassword\nroot\tXk29!vqLm3",
        "USER    PASSWORD     PORT\nroot    Xk29!vqLm3   22",
        "  service   api key\n  -------   -------\n  maps      Xk29vqLm3Xk29vqLm3",
        "<table><tr><th>User</th><th>Password</th></tr><tr><td>root</td><td>Xk29!vqLm3</td></tr>",
        '<TR>\n <TD class="k"><b>Password</b></TD>\n <TD>\n  <code>Xk29&amp;vqLm</code>\n </TD>',
    ],
)
def test_a_credential_is_found_away_from_its_name(text):
    decision = decide(candidate(text))
    assert (decision.reason, decision.memories) == ("secret", ())
    assert secret_kinds(text)


@pytest.mark.parametrize(
    "text",
    [
        "Password:\nChoose a long one, and keep it in the vault.",
        "Password:\n\n1. Open the settings\n2. Choose a new one",
        "## Password\n\n12-character minimum, changed on request.",
        "Reset your password\nhttps://example.com/reset?step=2",
        "password:\n  min_length: 12\n  from:\n    vault",
        "Username:\nPassword:\nHostname:",
        "password:\n  ${DB_PASSWORD}",
        "<password>${env.DB_PASSWORD}</password> <password></password>",
        '<label for="password">Password</label>',
        "login <user> <password> production",
        "mkdir -p build/out && ssh -p22 db && ssh -p2222 db",
        "mysql -u root -p",
        "mysql -u root -p production -P3306",
        "mysql -u root -p && ssh -p2222 db",
        'mysql -u root -p"$DB_PASSWORD" prod',
        "To reach mysql first run ssh -p2222 db",
        "docker run --name mysql -p3306:3306 mysql:8.4",
        "find /var/lib/mysql -print",
        "| user | password | notes |\n|---|---|---|\n| root | in the vault | build2026 |",
        "| user | password |\n|---|---|\n| a | required |\n| b | **** |\n| c | 2026-03-01 |",
        "| user | password changed | commit |\n|---|---|---|\n| root | March2026 | de89370 |",
        "| column | type |\n|---|---|\n| password | varchar(128) |",
        "| user | password |\n|---|---|\n\n| host | version |\n|---|---|\n| db | pg16beta1 |",
        "USER    PASSWORD   COMMIT\nroot    required   de89370a\nci      ****       3f786850",
        "Change the password.  Build2026 needs it.  Ask\nthe team.  Build2027 too.",
        "<tr><th>Password</th><th>Build</th></tr><tr><td>&nbsp;</td><td>build2026</td></tr>",
        "<table><tr><th>Password</th></tr></table><table><tr><td>pg16beta1</td></tr></table>",
        "2026-03-01\n2026-03-02\n2026-03-03  2026-03-04",
        "Ports:\n" + "\n".join(map(str, range(5430, 5470))),
        "Password:\nv2.3.10",
        "3f786850e387550fdab836ed7e6dc881de23001b\n41111111-1111-1111-1111-111111111111",
    ],
)
def test_ordinary_text_in_the_same_layouts_passes_untouched(text):
    decision = decide(candidate(text))
    assert (decision.reason, decision.findings, decision.memories) == (None, {}, [text])


@pytest.mark.parametrize("gap", ["\n", "\r\n    ", "  ", "\t", " - ", "-\n", "\n> ", "\n\n"])
def test_account_numbers_may_be_padded_or_wrapped(gap):
    text = f"4111 1111{gap}1111 1111\n123, 3782{gap}822463 10005, BE68 5390{gap}0754 7034\nnext"
    assert decide(candidate(text)).memories == ["[CARD]\n123, [CARD], [IBAN]\nnext"]


def test_an_absurd_html_entity_is_only_text():
    assert secret_kinds(f"<td>Password</td><td>none</td> &#{'9' * 5000};") == []


def test_every_gap_in_a_card_may_be_wide():
    assert scrub("4111  1111  1111  1111")[0] == "[CARD]"


def test_a_title_that_ends_inside_a_wrapped_card_is_widened():
    start = "Pay with 4111 1111\n1111 1111 today."
    long_note = candidate(
        "Or ask.", title="Pay with 4111 1111", body=f"{start}{' So.' * 400} Or ask."
    )
    decision = decide(long_note, candidate(start, title="Pay with 4111 1111"))
    assert decision.memories == ["Pay with [CARD]\nOr ask.", "Pay with [CARD] today."]


def test_a_passage_that_ends_inside_a_wrapped_card_is_widened():
    note = f"{'Filler. ' * 200}Pay with 4111 1111\n1111  1111 or ask."
    decision = decide(candidate("with 4111 1111", body=note), candidate("1111 or ask.", body=note))
    assert decision.memories == ["with [CARD]", "[CARD] or ask."]


@pytest.mark.parametrize(
    ("text", "scrubbed"),
    [
        (
            "请联系张三zhang@example.com获取支付数据库的权限",
            "请联系张三[EMAIL]获取支付数据库的权限",
        ),
        ("找a@example.com或b@example.com.谢谢", "找[EMAIL]或[EMAIL].谢谢"),
        ("ユーザーtaro@example.co.jpまで", "ユーザー[EMAIL]まで"),
        ("kim@example.com으로 보내세요", "[EMAIL]으로 보내세요"),
        ("ติดต่อsom@example.comได้", "ติดต่อ[EMAIL]ได้"),
        ("邮箱 张三@例子.中国 或 li@例子a.com.cn获取", "邮箱 [EMAIL] 或 [EMAIL]获取"),
        ("Пишите иван@пример.рф сегодня", "Пишите [EMAIL] сегодня"),
    ],
)
def test_an_address_leaves_the_words_around_it(text, scrubbed):
    assert decide(candidate(text)).memories == [scrubbed]
