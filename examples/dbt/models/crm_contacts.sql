{% if execute %}
    {% set columns = run_query('from ' ~ source('crm', 'contacts') ~ ' limit 0').column_names | map('lower') | list %}
    {% for needed in ['email', 'name', 'account', 'stage'] if needed not in columns %}
        {{ exceptions.raise_compiler_error(
            "The CRM sheet has no column '" ~ needed ~ "'. Its first row must name the columns, with no title above, and no line may be only spaces."
        ) }}
    {% endfor %}
{% endif %}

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
