-- One row per person in one of Gmail's own threads.
-- key: gmail_thread_id, _account, email
-- month: first_participated_at
-- grouped by: gmail_thread_id
-- references: gmail_thread_id, _account -> gmail_threads_by_account (gmail_thread_id, _account)
with people as (
    select
        gmail_thread_id,
        mailbox,
        email,
        first(
            { 'name': name, 'raw': participant_raw }
            order by name is null, sent_at desc nulls last, participant_raw, name
        ) as newest,
        min(domain) as domain,
        min(organization) as organization,
        list(role) as roles,
        min(sent_at) as first_participated_at,
        max(sent_at) as last_participated_at,
        min(_ingested_at) as first_ingested_at,
        max(_ingested_at) as last_ingested_at
    from _store.copy_participants
    where gmail_thread_id is not null
    group by gmail_thread_id, mailbox, email
)

select
    gmail_thread_id, -- Gmail's thread id in this mailbox.
    mailbox as _account, -- The mailbox.
    email, -- The address, with the provider's aliases resolved.
    newest.name as name, -- Their newest display name in the thread.
    newest.raw as participant_raw, -- The name and address as written there.
    domain, -- The address's domain.
    organization, -- The registrable domain; null for a free-mail provider.
    list_filter(['sender', 'recipient', 'cced', 'bcced'], lambda known: list_contains(roles, known)) as roles, -- Each role that they had, in the order `sender`, `recipient`, `cced`, `bcced`.
    first_participated_at, -- The first copy that they were on.
    last_participated_at, -- The latest one.
    first_ingested_at as _ingested_at, -- The earliest `_ingested_at` of those copies.
    last_ingested_at as _watermark_ingested_at -- The latest.
from people
