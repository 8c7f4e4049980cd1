-- One row per thread: a conversation across all mailboxes.
-- key: thread_id
-- month: first_message_sent_at
-- grouped by: thread_id
-- content: subject, raw_subject
with threads as (
    select
        thread_id,
        first(subject order by sent_at nulls last, depth, message_id) as subject,
        first(raw_subject order by sent_at nulls last, depth, message_id) as raw_subject,
        min(sent_at) as first_message_sent_at,
        max(sent_at) as last_message_sent_at,
        count(*) as message_count,
        list_sort(list_distinct(flatten(list(mailboxes)))) as mailboxes,
        list_sort(list_distinct(flatten(list(all_label_ids)))) as all_label_ids,
        min(_ingested_at) as first_ingested_at,
        max(_ingested_at) as last_ingested_at
    from _store.messages
    group by thread_id
),

holdings as (
    select
        thread_id,
        mailbox,
        first(gmail_thread_id order by sent_at nulls last, gmail_id) as gmail_thread_id,
        list_sort(list_distinct(flatten(list(label_ids)))) as label_ids
    from _store.copies
    group by thread_id, mailbox
),

by_mailbox as (
    select
        thread_id,
        map_from_entries(list_sort(list((mailbox, gmail_thread_id)))) as gmail_thread_ids,
        map_from_entries(list_sort(list((mailbox, label_ids)))) as label_ids
    from holdings
    group by thread_id
)

select
    threads.thread_id, -- The conversation.
    threads.subject, -- Its first message's subject, without reply markers and list tags.
    threads.raw_subject, -- That subject as written.
    threads.first_message_sent_at, -- When its first message was sent.
    threads.last_message_sent_at, -- When its latest message was sent.
    threads.message_count, -- How many messages it has, each counted once.
    threads.mailboxes, -- The mailboxes that hold any of it, sorted.
    to_json(by_mailbox.gmail_thread_ids) as gmail_thread_ids, -- Gmail's thread id, keyed by mailbox. Where a mailbox has several, the earliest; `gmail_threads_by_account` has all.
    to_json(by_mailbox.label_ids) as label_ids, -- The label ids on any of its copies, keyed by mailbox.
    threads.all_label_ids, -- The label ids of all mailboxes, sorted.
    threads.first_ingested_at as _ingested_at, -- The earliest `_ingested_at` of its messages.
    threads.last_ingested_at as _watermark_ingested_at -- The latest.
from threads
left join by_mailbox on threads.thread_id = by_mailbox.thread_id
