-- One row per person in a thread.
-- key: thread_id, email
-- month: first_participated_at
-- grouped by: thread_id
-- references: thread_id -> gmail_threads
with people as (
    select
        messages.thread_id,
        participants.email,
        first(
            { 'name': participants.name, 'raw': participants.participant_raw }
            order by
                participants.name is null, messages.sent_at desc nulls last,
                participants.participant_raw, participants.name
        ) as newest,
        min(participants.domain) as domain,
        min(participants.organization) as organization,
        list(participants.role) as roles,
        min(messages.sent_at) as first_participated_at,
        max(messages.sent_at) as last_participated_at,
        min(messages._ingested_at) as first_ingested_at,
        max(messages._ingested_at) as last_ingested_at
    from _store.message_participants as participants
    inner join _store.messages on participants.email_id = messages.email_id
    group by messages.thread_id, participants.email
)

select
    thread_id, -- The thread.
    email, -- The address, with the provider's aliases resolved.
    newest.name as name, -- Their newest display name in the thread.
    newest.raw as participant_raw, -- The name and address as written there.
    domain, -- The address's domain.
    organization, -- The registrable domain; null for a free-mail provider.
    list_filter(['sender', 'recipient', 'cced', 'bcced'], lambda known: list_contains(roles, known)) as roles, -- Each role that they had, in the order `sender`, `recipient`, `cced`, `bcced`.
    first_participated_at, -- The first message that they were on.
    last_participated_at, -- The latest one.
    first_ingested_at as _ingested_at, -- The earliest `_ingested_at` of those messages.
    last_ingested_at as _watermark_ingested_at -- The latest.
from people
