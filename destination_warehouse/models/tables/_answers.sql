-- One row per message of ours and person whom it speaks to. An automatic reply or a forward answers nobody.
with ours as (
    select email_id, thread_id, parent_message_id, sender_email, sent_at
    from _store.correspondence
    where is_ours and not is_bulk and not is_forward
),

addressed as (
    select
        ours.email_id,
        ours.thread_id,
        ours.sender_email,
        ours.sent_at,
        people.email,
        people.domain in (select domain from _store.internal_domains)
        or people.email in (select email from _store.mailboxes) as is_colleague
    from ours
    inner join _store.people on ours.email_id = people.email_id
    where people.role <> 'sender'
),

notes_among_us as (
    select email_id
    from addressed
    group by email_id
    having bool_and(is_colleague)
),

-- A reply also reaches its parent's author by way of a list or a Reply-To address.
replied_to as (
    select
        ours.email_id,
        ours.thread_id,
        ours.sender_email,
        ours.sent_at,
        parents.sender_email as email,
        parents.sent_at as parent_sent_at
    from ours
    inner join _store.messages as parents on ours.parent_message_id = parents.message_id
    anti join notes_among_us on ours.email_id = notes_among_us.email_id
),

spoken_to as (
    select email_id, thread_id, sender_email, sent_at, email from addressed
    union all
    -- A reply is never older than its parent, whatever the two clocks said.
    select email_id, thread_id, sender_email, greatest(sent_at, parent_sent_at), email from replied_to
)

select
    email_id,
    thread_id,
    email,
    max(sent_at) as answered_at
from spoken_to
where email is distinct from sender_email
group by email_id, thread_id, email
