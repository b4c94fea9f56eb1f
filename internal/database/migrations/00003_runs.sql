-- +goose Up
CREATE TABLE runs (
    id         TEXT PRIMARY KEY,
    kind       TEXT NOT NULL,
    lead_id    TEXT NOT NULL,
    purse_id   TEXT NOT NULL,
    title      TEXT NOT NULL,
    started_at BIGINT NOT NULL,
    ended      BOOLEAN NOT NULL,
    control    TEXT NOT NULL,
    settings   TEXT NOT NULL,
    summary    TEXT NOT NULL,
    spec       TEXT NOT NULL
);
CREATE INDEX runs_by_kind ON runs (kind, started_at);
CREATE INDEX runs_by_lead ON runs (lead_id) WHERE lead_id <> '';

-- Rows are only ever added.
CREATE TABLE run_events (
    run_id TEXT NOT NULL REFERENCES runs (id),
    seq    BIGINT NOT NULL,
    event  TEXT NOT NULL,
    PRIMARY KEY (run_id, seq)
);
