"""A loopback server with PDBj's paths. It executes Mine's SQL on tables with PDBj's columns."""

import gzip
import json
import re
import threading
import time
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import duckdb
import gemmi

from hemelake.etl.ids import entry_id, pdb_id, structure_files

SCHEMA = """
CREATE SCHEMA pdbj;
CREATE SCHEMA sifts;
CREATE TABLE pdbj.brief_summary (pdbid text, modification_date date, resolution float, keywords text[]);
CREATE TABLE pdbj.chem_comp (pdbid text, id text, name text);
CREATE TABLE pdbj.entity (pdbid text, id text, type text, pdbx_description text);
CREATE TABLE pdbj.gene_ontology_pdbmlplus (pdbid text, auth_asym_id text, goid text, namespace text);
CREATE TABLE sifts.pdb_chain_enzyme (pdbid text, chain text, accession text, ec_number text);
CREATE TABLE sifts.pdb_chain_go (
    pdbid text, chain text, sp_primary text, with_string text, evidence text, go_id text
);
CREATE TABLE sifts.pdb_chain_uniprot (
    pdbid text, chain text, sp_primary text, res_beg text, res_end text,
    pdb_beg text, pdb_end text, sp_beg text, sp_end text
);
CREATE TABLE sifts.pdb_chain_pfam (pdbid text, chain text, sp_primary text, pfam_id text, coverage text);
"""
ONTOLOGY = b"data-version: test\n\n[Term]\nid: GO:0004601\nis_a: GO:0016491\n"


class StandIn(ThreadingHTTPServer):
    """`faults[pattern]` lists what goes wrong with the next requests whose address matches."""

    def __init__(self, archive, annotations=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.database = duckdb.connect().execute(SCHEMA)
        self.files, self.others = {}, {"go-basic.obo": ONTOLOGY}
        self.faults, self.requests = defaultdict(list), []
        self.has_old_layout, self.logins = True, set()
        for path in structure_files(archive):
            self.release(entry_id(path), path.read_bytes())
        for path in annotations.iterdir() if annotations else ():
            self.others[path.name] = path.read_bytes()
            if path.name.startswith("pdb_chain"):
                table = path.name.partition(".")[0]
                self.database.execute(
                    f"INSERT INTO sifts.{table} FROM read_csv(?, skip = 1, header = true, "
                    "all_varchar = true)",
                    [str(path)],
                )
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def release(self, entry, content, day="2026-01-07"):
        self.withdraw(entry)
        self.files[entry] = content
        block = gemmi.cif.read_string(gzip.decompress(content).decode(errors="replace"))[0]

        def values(*tags):
            return sorted(
                {gemmi.cif.as_string(value) for tag in tags for value in block.find_values(tag)}
                - {""}
            )

        words = [
            text.lower()
            for text in values(
                "_struct.title", "_struct_keywords.pdbx_keywords", "_struct_keywords.text"
            )
        ]
        run = self.database.execute
        run("INSERT INTO pdbj.brief_summary VALUES (?, ?, NULL, ?)", [entry, day, words])
        run(
            "INSERT INTO pdbj.chem_comp SELECT ?, unnest(?), NULL",
            [entry, values("_chem_comp.id") or values("_atom_site.label_comp_id")],
        )
        for row in block.find("_entity.", ["id", "type", "pdbx_description"]):
            run("INSERT INTO pdbj.entity VALUES (?, ?, ?, ?)", [entry, *map(row.str, range(3))])

    def withdraw(self, entry):
        for table in ("brief_summary", "chem_comp", "entity") if entry in self.files else ():
            self.database.execute(f"DELETE FROM pdbj.{table} WHERE pdbid = ?", [entry])

    def reply(self, url):
        name = url.path.rpartition("/")[2]
        if url.path == "/rest/newweb/search/sql":
            try:
                rows = self.database.cursor().execute(parse_qs(url.query)["q"][0]).fetchall()
            except duckdb.Error as error:
                return 400, str(error).encode()
            return 200, json.dumps({"results": rows}, default=str).encode()
        if "/divided/" in url.path and not self.has_old_layout:
            return 404, b""
        content = self.others.get(name) or self.files.get(pdb_id(name.removesuffix(".cif.gz")))
        return (200, content) if content else (404, b"")


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.requests.append((time.monotonic(), self.path))
        self.server.logins.add(self.headers["Authorization"])
        fault = next(
            (
                left.pop(0)
                for pattern, left in self.server.faults.items()
                if left and re.search(pattern, self.path)
            ),
            None,
        )
        status, body = self.server.reply(urlsplit(self.path))
        if fault == "hang":
            time.sleep(1.5)
            return
        if isinstance(fault, int):
            status, body = fault, b"try later"
        body = {"html": b"<html>Maintenance</html>", "truncated": body[: len(body) // 2]}.get(
            fault, body
        )
        body = fault if isinstance(fault, bytes) else body
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        if status == 429:
            self.send_header("Retry-After", "1")
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)
