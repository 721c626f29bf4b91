"""Tells a new version of an upload or archive from a different one of the same name.

A name says little: there are many a `Sheet1.csv`, and a vault is zipped under a new name each time.
So each is compared with the earlier ones that had files of the same names, and taken as a whole.
"""

import hashlib
import secrets
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from uuid import UUID

from django.db.models import F, OuterRef, Q, QuerySet, Subquery

from heartwood.db.batches import batches
from memory.access import Access
from memory.models import ImportRecord
from memory.transfer.entries import ImportEntry
from memory.transfer.likeness import is_unlike, resembles
from memory.transfer.matching import readings, records_among
from memory.transfer.options import Namesakes
from memory.transfer.sources import Bundle

# Stands for the bundle of records that are too old to name theirs.
UNKNOWN = ""
MOST_OF_ONE_TITLE = 20


@dataclass(frozen=True)
class _Pair:
    entry: ImportEntry
    record: ImportRecord
    is_same_place: bool
    is_same: bool
    is_alike: bool
    is_unlike: bool


@dataclass
class Versions:
    """`earlier` has every entry that was judged. `doubted` leave their namesake's note alone."""

    bundle_keys: dict[Bundle, str]
    earlier: dict[ImportEntry, ImportRecord | None] = field(default_factory=dict)
    doubted: set[ImportEntry] = field(default_factory=set)
    renamed: set[ImportEntry] = field(default_factory=set)

    def take(self, pairs: list[_Pair]) -> None:
        self.earlier |= {pair.entry: pair.record for pair in pairs}
        self.renamed |= {pair.entry for pair in pairs if not pair.is_same_place}

    def doubt(self, rivals: dict[str, list[_Pair]]) -> None:
        for pairs in rivals.values():
            if any(pair.is_same_place or pair.is_alike for pair in pairs):
                self.doubted |= {pair.entry for pair in pairs}


def find_versions(
    access: Access,
    space_id: UUID,
    entries: Sequence[ImportEntry],
    choice: Namesakes | None,
    bundle_keys: dict[Bundle, str],
) -> Versions:
    """A bundle is judged by its first portion, and `bundle_keys` keeps the verdict for the rest."""
    bundles = defaultdict(list)
    for entry in entries:
        bundles[entry.bundle].append(entry)
    versions, records = Versions(bundle_keys), records_among(access, space_id)
    for bundle, inside in bundles.items():
        # An export names its notes itself.
        inside = [entry for entry in inside if not (entry.note_id or entry.is_known_anywhere)]
        if bundle.is_folder and choice is not Namesakes.KEEP:
            _judge_folder(versions, access, records, bundle, inside, choice)
        else:
            _judge(versions, access, records, bundle, inside, choice)
    return versions


def _judge(
    versions: Versions,
    access: Access,
    records: QuerySet[ImportRecord],
    bundle: Bundle,
    entries: list[ImportEntry],
    choice: Namesakes | None,
) -> None:
    key = _own_key(access, bundle)
    rivals = _rivals(access, records, entries, key)
    if bundle in versions.bundle_keys:
        found = None if choice is Namesakes.KEEP else versions.bundle_keys[bundle]
    elif (found := _earlier_version(records, rivals, len(entries), choice)) is not None:
        versions.bundle_keys[bundle] = found or key
    else:
        is_key_taken = rivals or records.filter(bundle=key).exists()
        versions.bundle_keys[bundle] = secrets.token_hex(32) if is_key_taken else key
    versions.earlier |= dict.fromkeys(entries)
    if found in rivals:
        versions.take(rivals[found])
        # A file's rows may have come in last by themselves, or with its folder.
        met = {pair.entry for pair in rivals[found]}
        for pairs in () if bundle.is_upload else rivals.values():
            if all(pair.is_same_place and pair.entry not in met for pair in pairs):
                versions.take(pairs)
    elif choice is None:
        versions.doubt(rivals)


def _judge_folder(
    versions: Versions,
    access: Access,
    records: QuerySet[ImportRecord],
    folder: Bundle,
    entries: list[ImportEntry],
    choice: Namesakes | None,
) -> None:
    """A folder's files are known by their full paths.

    One that resembles another may be its next version, or a copy that was filled in for another
    client. So it updates the other's notes only on request.
    """
    key = versions.bundle_keys.setdefault(folder, _own_key(access, folder))
    if choice is None and records.filter(bundle=key).exists():
        return
    rivals = _rivals(access, records, entries, key)
    at_home = {pair.entry for pairs in rivals.values() for pair in pairs if pair.is_same_place}
    elsewhere = {
        rival: moved
        for rival, pairs in rivals.items()
        if (moved := [pair for pair in pairs if pair.entry not in at_home])
    }
    if (found := _earlier_version(records, elsewhere, len(entries), choice)) is None:
        return
    if choice is None:
        versions.doubt({found: elsewhere[found]})
    else:
        versions.take(elsewhere[found])


def _earlier_version(
    records: QuerySet[ImportRecord],
    rivals: dict[str, list[_Pair]],
    size: int,
    choice: Namesakes | None,
) -> str | None:
    if choice is Namesakes.KEEP:
        return None
    for key in sorted(rivals, key=lambda each: _closeness(rivals[each]), reverse=True):
        notes = records.filter(bundle=key).values("note").distinct().count() if key else None
        if choice is Namesakes.UPDATE or _is_version(rivals[key], size, notes):
            return key
    return None


def _own_key(access: Access, bundle: Bundle) -> str:
    """That of the first bundle at this address."""
    whose = f"{access.actor.user_id} {bundle.address}"
    return hashlib.sha256(whose.encode(errors="surrogatepass")).hexdigest()


def _is_version(pairs: list[_Pair], size: int, earlier_size: int | None) -> bool:
    is_same_name = any(pair.is_same_place for pair in pairs)
    if is_same_name and not pairs[0].entry.bundle.is_upload:
        # A full path names one file, unless a download with other notes has taken its place.
        return len(pairs) == 1 or not all(pair.is_unlike for pair in pairs)
    if earlier_size is not None:
        size = min(size, max(earlier_size, len(pairs)))
    is_mostly_alike = 2 * sum(pair.is_alike for pair in pairs) >= size
    # Two clients' contracts are alike too. Under another name, something must be just the same.
    return is_mostly_alike and (is_same_name or any(pair.is_same for pair in pairs))


def _closeness(pairs: list[_Pair]) -> tuple[int, ...]:
    return (
        not pairs[0].entry.bundle.is_upload and any(pair.is_same_place for pair in pairs),
        sum(pair.is_alike + pair.is_same for pair in pairs),
        max(pair.record.id for pair in pairs),
    )


def _rivals(
    access: Access, records: QuerySet[ImportRecord], entries: list[ImportEntry], own_key: str
) -> dict[str, list[_Pair]]:
    """For each earlier bundle, the one record that each entry would continue."""
    best: dict[str, dict[ImportEntry, _Pair]] = defaultdict(dict)
    for chunk in batches(entries):
        for pair in _pairs(access, records, chunk):
            key = pair.record.bundle or (own_key if pair.is_same_place else UNKNOWN)
            best[key][pair.entry] = max(pair, best[key].get(pair.entry, pair), key=_fit)
    return {key: list(pairs.values()) for key, pairs in best.items()}


def _fit(pair: _Pair) -> tuple[int, ...]:
    """An old copy meets its own record, and so undoes nothing. An edit builds on the newest."""
    return pair.is_same, pair.record.revision, pair.is_same_place, pair.record.id


def _pairs(
    access: Access, records: QuerySet[ImportRecord], entries: Sequence[ImportEntry]
) -> Iterator[_Pair]:
    by_place = {each.place: entry for entry in entries for each in readings(entry)}
    filed = [entry for entry in entries if entry.bundle.is_archive or entry.bundle.is_folder]
    by_inner_place = {entry.inner_place: entry for entry in filed}
    by_title = defaultdict(list)
    for entry in filed:
        if entry.where == entry.file:
            for title in {PurePosixPath(entry.file).stem, *(x.title for x in readings(entry))}:
                by_title[title].append(entry)

    agreed = access.revisions().filter(note=OuterRef("note"), number=OuterRef("revision"))
    records = records.annotate(body=Subquery(agreed.values("body")))
    for record in records.filter(Q(place__in=by_place) | Q(inner_place__in=by_inner_place)):
        entry = by_place.get(record.place) or by_inner_place[record.inner_place]
        yield _pair(entry, record, _take_body(record), record.place in by_place)
    if by_title:
        old = records.filter(bundle=UNKNOWN, origin_id=None).exclude(place__in=by_place)
        own = old.filter(note__revisions__number=1, note__revisions__author=access.actor.user_id)
        titled = own.annotate(title=F("note__current__title")).filter(title__in=by_title)
        for record in titled:
            body, rivals = _take_body(record), by_title[record.title][:MOST_OF_ONE_TITLE]
            pairs = [_pair(entry, record, body, False) for entry in rivals]
            # Of three files called README, only the text can tell which is which.
            alike = [each for each in pairs if each.is_same] or [x for x in pairs if x.is_alike]
            if len(alike or pairs) == 1:
                yield (alike or pairs)[0]


def _take_body(record: ImportRecord) -> str:
    """An archive's texts would otherwise be held twice."""
    return vars(record).pop("body") or ""


def _pair(entry: ImportEntry, record: ImportRecord, body: str, is_same_place: bool) -> _Pair:
    is_same = any(each.body.split() == body.split() for each in readings(entry))
    is_alike = is_same or any(resembles(each.body, body) for each in readings(entry))
    differs = not is_alike and all(is_unlike(each.body, body) for each in readings(entry))
    return _Pair(entry, record, is_same_place, is_same, is_alike, differs)
