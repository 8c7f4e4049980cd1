select email_id, vector_id
from _store.chunks
where {wanted}
qualify row_number() over (partition by email_id, kind order by chunk_index) <= ?
order by email_id, chunk_index
