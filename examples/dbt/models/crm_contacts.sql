with sheet as (
    select
        -- A cell may hold `Name <address>` or `mailto:address`, and stray spaces of any kind.
        lower(regexp_extract(email, '[^\s\p{Z}\p{C}<>:"]+@[^\s\p{Z}\p{C}<>"]+')) as address,
        trim(name) as name,
        trim(account) as account,
        trim(stage) as stage
    from {{ source('crm', 'contacts') }}
    where contains(email, '@')
)

select distinct
    sheet.address,
    coalesce(aliases.email, sheet.address) as email,
    sheet.name,
    sheet.account,
    sheet.stage
from sheet
left join {{ source('mail', 'email_aliases') }} as aliases on sheet.address = aliases.address
