/* list.h: a growing array of pointers. All zeros is an empty list. It owns none of its items.
 * Failures are noted with tw_allocated. */
#ifndef TW_BASE_LIST_H
#define TW_BASE_LIST_H

#include <stddef.h>

struct tw_list {
    void **items;
    size_t count, capacity;
};

int tw_list_append(struct tw_list *list, void *item);    /* -1 without memory */
int tw_list_reserve(struct tw_list *list, size_t count); /* room for this many in all */

/* Appends an item from malloc and returns it; without memory, frees it and returns NULL. */
void *tw_list_adopt(struct tw_list *list, void *item);

/* Append a new item, of `size` zeros or a copy of `text`, and return it; NULL without memory. */
void *tw_list_add(struct tw_list *list, size_t size);
char *tw_list_add_text(struct tw_list *list, const char *text);

void tw_list_remove(struct tw_list *list, const void *item); /* keeps the order */

/* As for qsort, `order` gets pointers to the items. */
void tw_list_sort(const struct tw_list *list, int (*order)(const void *, const void *));

/* Empties the list, and passes each item to `destroy` unless that is NULL. */
void tw_list_clear(struct tw_list *list, void (*destroy)(void *item));

/* For orders: negative if `a` is the larger, and positive if `b` is. */
int tw_descending(double a, double b);

/* For tsearch trees whose items start with a uint64_t key, and for tdestroy where a list owns them.
 */
int tw_compare_keys(const void *a, const void *b);
void tw_keep_item(void *item);

/* The indexes of `scores`, the highest first and ties in their order. malloc'd; NULL without
 * memory. */
size_t *tw_order_by_score(const double *scores, size_t count);

#endif
