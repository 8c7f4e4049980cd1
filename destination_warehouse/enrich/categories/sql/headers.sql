with listed as (
    select record_id, json_extract(record, '$.payload.headers') as headers
    from _store.landed_copies
    where {wanted}
)

select record_id, headers
from listed
where json_type(headers) = 'ARRAY'
