-- The messages whose chunks are missing or out of date, newest first.
with findable as not materialized (
    -- A search passes over Spam and Trash, so text that is held only there counts as held nowhere.
    select email_id, message_id, content_id, sent_at, is_forward
    from _store.messages
    where not (is_spam or is_trash)
),

-- Many programs forward a mail without naming it in a header.
unlinked_forwards as (
    select messages.email_id, messages.sent_at, copy_facts.lookalike_hash
    from _store.messages
    inner join _store.copy_facts on messages.content_id = copy_facts.content_id
    where messages.is_forward and messages.parent_message_id is null
),

originals as (
    select
        copy_facts.lookalike_hash,
        min(findable.sent_at) as sent_at,
        arg_min(findable.content_id, (findable.sent_at, findable.email_id)) as content_id
    from findable
    inner join _store.copy_facts on findable.content_id = copy_facts.content_id
    where not findable.is_forward and copy_facts.lookalike_hash in (select lookalike_hash from unlinked_forwards)
    group by copy_facts.lookalike_hash
),

forwarded_originals as (
    select unlinked_forwards.email_id, originals.content_id
    from unlinked_forwards
    inner join originals on unlinked_forwards.lookalike_hash = originals.lookalike_hash
    where originals.sent_at < unlinked_forwards.sent_at
),

wanted as (
    select
        messages.email_id,
        messages.content_id,
        coalesce(parents.content_id, forwarded_originals.content_id, 0) as quoted_content_id,
        messages.sent_at
    from _store.messages
    left join findable as parents on messages.parent_message_id = parents.message_id
    left join forwarded_originals on messages.email_id = forwarded_originals.email_id
)

select email_id, content_id, quoted_content_id
from wanted
anti join _store.chunked_messages using (email_id, content_id, quoted_content_id)
order by sent_at desc nulls last, email_id
