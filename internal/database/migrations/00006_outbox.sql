-- +goose Up
-- One row for each alert and place that has not taken it yet. A place is named by its kind, never by its URL.
CREATE TABLE outbox (
    id           TEXT NOT NULL,
    destination  TEXT NOT NULL,
    seq          BIGINT NOT NULL,
    topic        TEXT NOT NULL,
    text         TEXT NOT NULL,
    raised_at    BIGINT NOT NULL,
    tries        BIGINT NOT NULL,
    due_at       BIGINT NOT NULL,
    leased_until BIGINT NOT NULL,
    set_aside    BOOLEAN NOT NULL,
    problem      TEXT NOT NULL,
    PRIMARY KEY (destination, id)
);
