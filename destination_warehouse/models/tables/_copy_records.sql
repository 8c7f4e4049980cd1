-- The landed record behind each content_id.
select
    copy_states.content_id,
    landed_copies.record
from _store.copy_states
inner join _store.landed_copies on copy_states.record_id = landed_copies.record_id
