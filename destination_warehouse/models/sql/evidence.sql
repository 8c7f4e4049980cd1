-- The fields of evidence.Evidence. A copy with no time sorts last.
select
    content_id,
    mailbox,
    gmail_id,
    message_id_header,
    subject,
    list_id_header,
    coalesce(epoch_us(sent_at), 9223372036854775807) as sent_at,
    coalesce(epoch_us(received_at), 9223372036854775807) as received_at,
    is_deleted,
    is_draft,
    is_sent,
    is_list,
    from_header_email is distinct from sender_email as is_from_rewritten,
    is_truncated,
    id_key,
    content_key,
    relay_key,
    text_key,
    recipients_key,
    gmail_thread_key,
    reference_keys
from gathered
