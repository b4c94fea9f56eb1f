-- +goose Up
-- One row for each running service. seen_at is by the database's clock, so that machines need not agree on the time.
CREATE TABLE nodes (
    id         TEXT PRIMARY KEY,
    seen_at    BIGINT NOT NULL,
    record     TEXT NOT NULL,
    activities TEXT NOT NULL
);
DELETE FROM notes WHERE key = 'service/budget';
