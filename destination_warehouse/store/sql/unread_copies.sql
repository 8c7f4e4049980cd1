select row_id
from _store.copy_states
where record_id is not null and content_id is null and parse_error is null
order by record_id
