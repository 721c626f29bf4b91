"""Finds what would break a program that was written against an earlier surface."""

UPPER_LIMITS = ("maximum", "maxLength", "maxItems")
LOWER_LIMITS = ("minimum", "minLength", "minItems")


def breaks(old, new):
    return [
        *_openapi(old["openapi"], new["openapi"]),
        *_openapi(*(each.get("admin_openapi", {"paths": {}}) for each in (old, new))),
        *_mcp(old["mcp"], new["mcp"]),
        *_commands(old["commands"], new["commands"]),
        *(
            f"{part}: {name} is gone"
            for part in ("settings", "tasks", "console")
            for name in old[part]
            if name not in new[part]
        ),
    ]


def _openapi(old, new):
    for path, methods in old["paths"].items():
        for method, before in methods.items():
            if (after := new["paths"].get(path, {}).get(method)) is None:
                yield f"{path} is gone"
                continue
            if before["operationId"] != after["operationId"]:
                yield f"{path} has another operationId"
            yield from _schema(_parameters(before), _parameters(after), path, True)
            bodies = [(before.get("requestBody", {}), after.get("requestBody"), True)]
            for status, reply in before["responses"].items():
                bodies.append((reply, after["responses"].get(status), False))
            for was, now, is_argument in bodies:
                if "content" in was:
                    yield from _schema(_body(was, old), now and _body(now, new), path, is_argument)


def _parameters(operation):
    listed = operation.get("parameters", [])
    return {
        "properties": {each["name"]: each["schema"] for each in listed},
        "required": [each["name"] for each in listed if each.get("required")],
    }


def _body(message, document):
    def inlined(node):
        if isinstance(node, list):
            return [inlined(each) for each in node]
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            return inlined(document["components"]["schemas"][node["$ref"].rpartition("/")[2]])
        return {key: inlined(value) for key, value in node.items()}

    return inlined(message["content"]["application/json"]["schema"])


def _mcp(old, new):
    for scope, tools in old.items():
        for name, before in tools.items():
            after = new[scope].get(name, {})
            yield from _schema(before["input"], after.get("input"), f"mcp {name}", True)
            yield from _schema(before["output"], after.get("output"), f"mcp {name}", False)


def _schema(old, new, where, is_argument):
    if new is None:
        yield f"{where} is gone"
        return
    for keyword in ("type", "default"):
        if old.get(keyword) != new.get(keyword):
            yield f"{where} has another {keyword}"
    yield from (_narrowed if is_argument else _less_certain)(old, new, where)
    for name, inner in old.get("properties", {}).items():
        yield from _schema(inner, new["properties"].get(name), f"{where}.{name}", is_argument)
    for keyword in ("items", "additionalProperties"):
        if isinstance(old.get(keyword), dict):
            yield from _schema(old[keyword], new.get(keyword), f"{where}[]", is_argument)
    for keyword in ("allOf", "oneOf"):
        before, after = old.get(keyword, []), new.get(keyword, [])
        if len(before) != len(after):
            yield f"{where} has another {keyword}"
        for was, now in zip(before, after, strict=False):
            yield from _schema(was, now, where, is_argument)


def _narrowed(old, new, where):
    for name in sorted(set(new.get("required", ())) - set(old.get("required", ()))):
        yield f"{where}.{name} has become required"
    if "enum" in new and not set(old.get("enum", [object()])) <= set(new["enum"]):
        yield f"{where} takes fewer values"
    for limits, sign in [(UPPER_LIMITS, 1), (LOWER_LIMITS, -1)]:
        for limit in new.keys() & limits:
            if limit not in old or sign * new[limit] < sign * old[limit]:
                yield f"{where} has a stricter {limit}"


def _less_certain(old, new, where):
    for name in sorted(set(old.get("required", ())) - set(new.get("required", ()))):
        yield f"{where}.{name} may be absent"
    if set(old.get("enum", ())) != set(new.get("enum", ())):
        yield f"{where} has other values"


def _commands(old, new):
    for command, before in old.items():
        if (after := new.get(command)) is None:
            yield f"{command} is gone"
            continue
        for name in sorted(before.keys() | after.keys()):
            was, now = before.get(name), after.get(name)
            if now is None:
                yield f"{command} {name} is gone"
            elif now["required"] and not (was and was["required"]):
                yield f"{command} {name} has become required"
            elif was and not _takes_as_much(was, now):
                yield f"{command} {name} takes fewer values"


def _takes_as_much(was, now):
    has_choices = not now["choices"] or set(was["choices"] or [object()]) <= set(now["choices"])
    return has_choices and was["takes_value"] == now["takes_value"]
