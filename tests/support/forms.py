"""A form as a browser holds it, so that a test can open it now and send it later."""

from html.parser import HTMLParser


class OpenForm(HTMLParser):
    """The form on `page` that posts to `action`, which is the page's own path unless given."""

    def __init__(self, console, page, action=None):
        super().__init__()
        self.console = console
        self.page = console.get(page) if isinstance(page, str) else page
        self.path = self.page.request["PATH_INFO"]
        self.action = action or self.path
        self.fields = {}
        self.is_refilled_by_back = False
        self._is_inside, self._select, self._textarea = False, None, None
        self.feed(self.page.text)
        assert self.fields, f"No form posts to {self.action}."

    def send(self, **changes):
        """A field that is changed to None is left out, as a box that is not ticked would be."""
        fields = {name: each for name, each in (self.fields | changes).items() if each is not None}
        came_from = {"Referer": f"http://testserver{self.path}"}
        return self.console.post(self.action, fields, headers=came_from, follow=True)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            target = given.get("action") or given.get("hx-post") or self.path
            posts = given.get("method") == "post" or "hx-post" in given
            self._is_inside = posts and target == self.action and not self.fields
            self._autocompletes = given.get("autocomplete") != "off"
        elif self._is_inside:
            if tag in ("input", "select", "textarea") and given.get("type") != "hidden":
                self.is_refilled_by_back |= self._autocompletes
            self._note_control(tag, given)

    def _note_control(self, tag, given):
        if tag == "select":
            self._select = given.get("name", "")
        elif tag == "option" and ("selected" in given or self._select not in self.fields):
            self.fields[self._select] = given.get("value")
        elif tag == "textarea":
            self._textarea = given["name"]
        elif tag == "input" and given.get("type") in ("checkbox", "radio"):
            if "checked" in given:
                self.fields[given["name"]] = given.get("value", "on")
        elif tag == "input" and "name" in given:
            self.fields[given["name"]] = given.get("value", "")

    def handle_data(self, data):
        if self._textarea:
            self.fields[self._textarea] = data.removeprefix("\n").replace("\n", "\r\n")

    def handle_endtag(self, tag):
        self._textarea = None
        self._is_inside &= tag != "form"
