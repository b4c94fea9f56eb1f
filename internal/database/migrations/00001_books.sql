-- Every statement runs on SQLite and on PostgreSQL. Money is decimal text, which only Go adds up.
-- Times are Unix microseconds.

-- +goose Up
CREATE TABLE notes (
    key   TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE purses (
    id          TEXT PRIMARY KEY,
    kind        TEXT NOT NULL,
    owner       TEXT NOT NULL,
    epoch       BIGINT NOT NULL,
    seen_at     BIGINT NOT NULL,
    active      BOOLEAN NOT NULL,
    at_risk_usd TEXT NOT NULL,
    hold        TEXT NOT NULL
);
CREATE INDEX purses_active ON purses (kind) WHERE active;

CREATE TABLE entries (
    id           BIGINT PRIMARY KEY,
    key          TEXT NOT NULL UNIQUE,
    booked_at    BIGINT NOT NULL,
    purse_id     TEXT NOT NULL,
    kind         TEXT NOT NULL,
    asset        TEXT NOT NULL,
    amount       TEXT NOT NULL,
    usd_rate     TEXT NOT NULL,
    chain        TEXT NOT NULL,
    counterparty TEXT NOT NULL,
    tx_hash      TEXT NOT NULL,
    block        BIGINT NOT NULL,
    estimated    BOOLEAN NOT NULL,
    note         TEXT NOT NULL
);
CREATE INDEX entries_by_purse ON entries (purse_id);

CREATE TABLE totals (
    quarter_hour  BIGINT PRIMARY KEY,
    committed_usd TEXT NOT NULL,
    cost_usd      TEXT NOT NULL,
    triage_usd    TEXT NOT NULL,
    reward_usd    TEXT NOT NULL,
    forfeited_usd TEXT NOT NULL
);

CREATE TABLE attempts (
    id         BIGINT PRIMARY KEY,
    prompt_key TEXT NOT NULL UNIQUE,
    state      TEXT NOT NULL,
    end_order  BIGINT UNIQUE,
    summary    TEXT NOT NULL
);
CREATE INDEX attempts_by_state ON attempts (state);

-- The large parts of an attempt, which lists and limit checks never read.
CREATE TABLE attempt_texts (
    attempt_id BIGINT PRIMARY KEY REFERENCES attempts (id),
    prompt     TEXT NOT NULL,
    answer     TEXT NOT NULL
);

CREATE TABLE approvals (
    id          BIGINT PRIMARY KEY,
    key         TEXT NOT NULL UNIQUE,
    action      TEXT NOT NULL,
    subject     TEXT NOT NULL,
    summary     TEXT NOT NULL,
    detail      TEXT NOT NULL,
    state       TEXT NOT NULL,
    always      BOOLEAN NOT NULL,
    comment     TEXT NOT NULL,
    asked_at    BIGINT NOT NULL
);
CREATE INDEX approvals_by_state ON approvals (state);

CREATE TABLE decisions (
    prompt_key TEXT PRIMARY KEY,
    decided_at BIGINT NOT NULL,
    market     TEXT NOT NULL,
    prompt_id  TEXT NOT NULL,
    reason     TEXT NOT NULL,
    detail     TEXT NOT NULL,
    reward_usd TEXT NOT NULL,
    profit_usd TEXT NOT NULL,
    refused    BOOLEAN NOT NULL
);
CREATE INDEX decisions_by_time ON decisions (decided_at);
