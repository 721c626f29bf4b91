import html
import re


def words(response):
    """A page's text as a person reads it."""
    assert response.status_code == 200
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())
