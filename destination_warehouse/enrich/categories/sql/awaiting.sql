-- Messages that were never judged, or by another recipe, or before their text or vectors changed.
select messages.content_id
from _store.messages
left join _store.chunked_messages
    on messages.email_id = chunked_messages.email_id and messages.content_id = chunked_messages.content_id
left join _store.categories on messages.email_id = categories.email_id
where
    categories.recipe is distinct from $recipe
    or categories.content_id != messages.content_id
    or categories.chunks_hash is distinct from chunked_messages.chunks_hash
order by messages.content_id
