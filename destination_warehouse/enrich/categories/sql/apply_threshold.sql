-- The messages whose category is on the wrong side of the threshold.
update _store.categories
set category = case when confidence >= $threshold then coalesce(best_guess, 'unsure') else 'unsure' end
where category != case when confidence >= $threshold then coalesce(best_guess, 'unsure') else 'unsure' end
returning email_id
