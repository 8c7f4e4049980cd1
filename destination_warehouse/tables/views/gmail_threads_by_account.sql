-- One row per thread as Gmail groups it in one mailbox.
-- key: gmail_thread_id, _account, _stream_id
-- month: first_message_sent_at
-- grouped by: gmail_thread_id
-- content: subject, raw_subject
-- references: thread_id -> gmail_threads
-- references: root_gmail_message_id, _account -> gmail_messages_by_account
select
    gmail_thread_id, -- Gmail's thread id in this mailbox.
    mailbox as _account, -- The mailbox.
    mailbox as _stream_id, -- The mailbox again.
    first(thread_id order by sent_at nulls last, gmail_id) as thread_id, -- The conversation across mailboxes that its first copy belongs to.
    count(distinct email_id) as message_count, -- How many different messages it holds.
    count(*) as gmail_message_count, -- How many copies it holds.
    first(subject order by sent_at nulls last, gmail_id) as subject, -- Its first copy's subject, without reply markers and list tags.
    first(raw_subject order by sent_at nulls last, gmail_id) as raw_subject, -- That subject as written.
    min(sent_at) as first_message_sent_at, -- When its first copy was sent.
    max(sent_at) as last_message_sent_at, -- When its latest copy was sent.
    first(gmail_id order by sent_at nulls last, gmail_id) as root_gmail_message_id, -- Gmail's id of its first copy.
    first(message_id_header order by sent_at nulls last, gmail_id) as first_message_id_header, -- That copy's Message-ID.
    list_sort(list_distinct(flatten(list(label_ids)))) as label_ids, -- The label ids on any of its copies, sorted.
    min(_ingested_at) as _ingested_at, -- The earliest `_ingested_at` of its copies.
    max(_ingested_at) as _watermark_ingested_at -- The latest.
from _store.copies
where gmail_thread_id is not null
group by gmail_thread_id, mailbox
