"""The documents of any input: a file, a folder or an archive."""

import gc
from collections import defaultdict
from collections.abc import Container, Generator, Iterator
from itertools import chain, islice
from pathlib import Path
from urllib.parse import unquote

from harmonizer.core.corpus import Progress, no_progress
from harmonizer.core.problems import InputError, Problem, ProblemLog, quoted, refusal
from harmonizer.formats import brat
from harmonizer.io import archives
from harmonizer.io.archives import Bundle
from harmonizer.io.detection import FORMATS, detect, unknown_format
from harmonizer.io.raw import RawDocument, ReadRequest
from harmonizer.io.streams import Stream, StrPath, opened

_FILES_BETWEEN_COLLECTIONS = 200


class InputReader:
    """`digest` is the input's SHA-256, once all of its documents have been read. `ids` are the corpus's."""

    def __init__(
        self,
        path: StrPath,
        request: ReadRequest,
        log: ProblemLog,
        progress: Progress = no_progress,
        *,
        ids: Container[str] = (),
    ) -> None:
        if request.format is not None and request.format not in FORMATS:
            raise refusal(
                "bad-setting", f"The formats are {', '.join(FORMATS)}, not {quoted(request.format)}."
            )
        self._path, self._request, self._log, self._progress = Path(path), request, log, progress
        self._ids, self.digest = ids, ""

    def documents(self) -> Generator[RawDocument, None, None]:
        path = self._path
        if path.is_dir():
            yield from self._in_bundle(archives.folder(path))
            return
        with opened(path, self._progress) as stream:
            if archives.is_archive(stream):
                with archives.unpacked(stream) as bundle:
                    yield from self._in_bundle(bundle)
                return
            format = self._request.format or detect(stream)
            if format in ("brat", None) and (names := self._brat_files(format)):
                yield from self._in_bundle(archives.files_in(path.parent, names))
            else:
                yield from _read(stream, format, self._log, self._request)
                self.digest = stream.digest

    def _brat_files(self, format: str | None) -> list[str]:
        """A brat document is named by its files, and its text lies beside its annotations."""
        stem, suffix = _parts(self._path.name)
        if suffix in brat.ANNOTATIONS or (suffix == brat.TEXT and format):
            other = stem + (brat.TEXT if suffix in brat.ANNOTATIONS else brat.ANNOTATIONS[0])
            return [self._path.name, *[other] * self._path.with_name(other).is_file()]
        if suffix == brat.TEXT and self._request.is_corpus:
            message = "The file is in none of the formats, so it is read as the text of one document."
            self._log.warn(Problem("plain-text", message))
            return [self._path.name]
        return []

    def _in_bundle(self, bundle: Bundle) -> Iterator[RawDocument]:
        self.digest, found = bundle.digest, False
        texts = _paired_texts(bundle.names) if self._request.format in (None, "brat") else {}
        skipped = {*texts.values(), *self._alternatives(bundle.names)}
        names = [n for n in bundle.names if n in texts or not (n in skipped or archives.is_documentation(n))]
        for done, name in enumerate(names, start=1):
            is_document = len(names) > 1 if self._request.is_corpus else unquote(_parts(name)[0]) in self._ids
            request = self._request._replace(file_is_document=is_document)
            for source in self._in_member(bundle, name, texts.get(name), request):
                source.file, found = name, True
                yield source
            self._progress(done, len(names))
            if done % _FILES_BETWEEN_COLLECTIONS == 0:
                # The collector is paused while reading, and each file's parser leaves cycles behind.
                gc.collect(0)
        if not found:
            raise refusal("no-documents", "None of the files holds a document.")

    def _alternatives(self, names: list[str]) -> list[str]:
        """BioCreative II ships other acceptable boundaries beside its gold, in the same format."""
        found = [name for name in names if _parts(name) == ("ALTGENE", ".eval")]
        if not found or not any(_parts(name) == ("GENE", ".eval") for name in names):
            return []
        for name in found:
            self._log.about(name).warn(Problem("skipped-file", "It holds only alternatives to GENE.eval."))
        return found

    def _in_member(
        self, bundle: Bundle, name: str, text_name: str | None, request: ReadRequest
    ) -> Iterator[RawDocument]:
        (stem, suffix), log = _parts(name), self._log.about(name)
        try:
            if suffix in brat.ANNOTATIONS and request.format in (None, "brat"):
                source = self._text(bundle, text_name) if text_name else RawDocument("", None)
                with bundle.opened(name) as stream:
                    brat.add_annotations(source, stream, log, request)
                yield _named(source, stem)
                return
            with bundle.opened(name) as stream:
                format = request.format or detect(stream)
                if not stream.start or suffix == brat.EVENTS:
                    log.warn(Problem("skipped-file", "It holds events." if stream.start else "It is empty."))
                elif suffix == brat.TEXT and (format is None or request.format == "brat"):
                    yield _named(brat.read_text(stream), stem)
                else:
                    sources = _read(stream, format, log, request)
                    first = list(islice(sources, 2))
                    yield from [_named(first[0], stem)] if len(first) == 1 else chain(first, sources)
        except InputError as error:
            log.raise_errors(error)

    def _text(self, bundle: Bundle, name: str) -> RawDocument:
        try:
            with bundle.opened(name) as stream:
                return brat.read_text(stream)
        except InputError as error:
            self._log.about(name).raise_errors(error)
            raise


def _read(stream: Stream, format: str | None, log: ProblemLog, request: ReadRequest) -> Iterator[RawDocument]:
    if archives.is_archive(stream):
        raise refusal("bad-archive", "This is an archive inside an archive or a folder. Unpack it first.")
    if not stream.head.strip():
        raise refusal("no-documents", "The file is empty, or starts with nothing but white space.")
    if format is None:
        raise unknown_format(stream)
    return FORMATS[format](stream, log, request)


def _parts(name: str) -> tuple[str, str]:
    """A file's stem and its ending in lower case, without any folder or `.gz`."""
    name = name.rpartition("/")[2]
    stem, dot, ending = (name[:-3] if name.lower().endswith(".gz") else name).rpartition(".")
    return (stem, dot + ending.lower()) if stem else (ending, "")


def _named(source: RawDocument, stem: str) -> RawDocument:
    if not source.id:
        source.id, source.is_named_by_file = unquote(stem), True
    return source


def _paired_texts(names: list[str]) -> dict[str, str]:
    """For each file of brat annotations, the text with its stem: beside it, or else the only one."""
    texts: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for name in names:
        if (parts := _parts(name))[1] == brat.TEXT:
            texts[parts[0]][name.rpartition("/")[0]] = name
    pairs = {}
    for name in names:
        if (parts := _parts(name))[1] in brat.ANNOTATIONS and (by_folder := texts.get(parts[0])):
            only = next(iter(by_folder.values())) if len(by_folder) == 1 else None
            if text := by_folder.get(name.rpartition("/")[0], only):
                pairs[name] = text
    return pairs
