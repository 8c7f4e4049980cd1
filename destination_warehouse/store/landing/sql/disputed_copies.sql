-- Copies in a range of ids that are held as live but not listed, or held as deleted but listed.
select row_id
from _store.copy_states
where
    mailbox = $mailbox
    and (length(gmail_id), gmail_id) >= (length($range_start), $range_start)
    and ($range_end::varchar is null or (length(gmail_id), gmail_id) < (length($range_end), $range_end))
    and is_deleted = (gmail_id in (select gmail_id from listed))
