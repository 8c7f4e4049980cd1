-- What arrived. Everything else can be rebuilt from these tables.
-- No table has a key or an index: keeping one up costs far more than the scans that it saves.

create table _store.settings (
    key varchar not null,
    value varchar not null
);

create table _store.sync_states (
    stream varchar not null,
    state varchar not null
);

-- One row per copy that any record has named. Versions are 24 digits; '' means that none was seen.
create table _store.copy_states (
    row_id bigint not null,  -- ascending, so that a scan for a few rows skips the rest
    copy_key bigint not null,  -- a hash of the next two
    mailbox varchar not null,
    gmail_id varchar not null,
    gmail_thread_id varchar,
    record_version varchar not null,
    record_hash bigint,
    labels_version varchar not null,
    label_ids varchar[] not null,
    seen_version varchar not null,
    tombstone_version varchar not null,
    -- The Airbyte generation and the overwriting run in which each detail stream last sent the copy.
    messages_generation bigint,
    messages_run bigint,
    threads_generation bigint,
    threads_run bigint,
    is_deleted boolean not null,
    record_id bigint,
    content_id bigint,
    parse_error varchar,
    changed_at_ms bigint
);

create table _store.landed_copies (
    record_id bigint not null,
    record varchar using compression zstd
);

-- "In this range of ids the mailbox holds exactly these, at this version."
create table _store.inventories (
    mailbox varchar not null,
    version varchar not null,
    range_start varchar not null,
    range_end varchar,
    gmail_ids varchar[] not null
);

-- "This Gmail thread holds exactly these ids, at this version."
create table _store.thread_rosters (
    mailbox varchar not null,
    gmail_thread_id varchar not null,
    version varchar not null,
    gmail_ids varchar[] not null
);

-- Every stream that is not mail.
create table _store.records (
    stream varchar not null,
    key varchar not null,
    mailbox varchar,
    cursor varchar not null,
    emitted_at_ms bigint not null,
    record varchar not null,
    generation bigint not null,
    run bigint not null,
    changed_at_ms bigint not null
);
