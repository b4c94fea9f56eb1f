-- +goose Up
ALTER TABLE totals ADD COLUMN attempts BIGINT NOT NULL DEFAULT 0;
ALTER TABLE totals ADD COLUMN passes BIGINT NOT NULL DEFAULT 0;

-- The sum of the totals from first_quarter up to end_quarter, which are two midnights in some zone.
CREATE TABLE day_totals (
    first_quarter BIGINT NOT NULL,
    end_quarter   BIGINT NOT NULL,
    committed_usd TEXT NOT NULL,
    cost_usd      TEXT NOT NULL,
    triage_usd    TEXT NOT NULL,
    reward_usd    TEXT NOT NULL,
    forfeited_usd TEXT NOT NULL,
    attempts      BIGINT NOT NULL,
    passes        BIGINT NOT NULL,
    PRIMARY KEY (first_quarter, end_quarter)
);

-- The sums of the attempts that are not in flight, by market, category, model and odds.
CREATE TABLE tallies (
    cohort  TEXT PRIMARY KEY,
    pending BOOLEAN NOT NULL,
    sums    TEXT NOT NULL
);

-- These two take the place of decisions: what each hour saw, and where each prompt is counted.
CREATE TABLE sightings (
    hour    BIGINT PRIMARY KEY,
    summary TEXT NOT NULL
);
CREATE TABLE sighted_prompts (
    key_hash BIGINT NOT NULL,
    hour     BIGINT NOT NULL,
    reason   TEXT NOT NULL,
    PRIMARY KEY (key_hash)
);

-- Only Go adds money up, so it fills these tables when it finds this note, and then drops decisions.
INSERT INTO notes (key, value) VALUES ('ledger/unsummed', 'true');
