-- +goose Up
-- One row for each nonce that the wallet has used. An account is a genesis hash and an address.
CREATE TABLE transactions (
    account  TEXT NOT NULL,
    nonce    BIGINT NOT NULL,
    purpose  TEXT NOT NULL,
    revision BIGINT NOT NULL,
    record   TEXT NOT NULL,
    PRIMARY KEY (account, nonce),
    UNIQUE (account, purpose)
);

CREATE TABLE transaction_payers (
    account TEXT NOT NULL,
    payer   TEXT NOT NULL,
    nonce   BIGINT NOT NULL,
    PRIMARY KEY (account, payer, nonce)
);

CREATE TABLE event_cursors (
    stream TEXT PRIMARY KEY,
    market TEXT NOT NULL,
    place  TEXT NOT NULL
);

-- The safe events about one prompt or job.
CREATE TABLE event_subjects (
    stream  TEXT NOT NULL,
    subject TEXT NOT NULL,
    live    BOOLEAN NOT NULL,
    logs    TEXT NOT NULL,
    PRIMARY KEY (stream, subject)
);
CREATE INDEX event_subjects_live ON event_subjects (stream) WHERE live;

-- +goose Down
DROP TABLE event_subjects;
DROP TABLE event_cursors;
DROP TABLE transaction_payers;
DROP TABLE transactions;
