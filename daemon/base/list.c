#include "base/list.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

int tw_list_reserve(struct tw_list *list, size_t count)
{
    if (count <= list->capacity)
        return 0;
    size_t capacity = count < 4 ? 4 : count + count / 2;
    void **items = tw_allocated(reallocarray(list->items, capacity, sizeof *items));
    if (!items)
        return -1;
    list->items = items;
    list->capacity = capacity;
    return 0;
}

int tw_list_append(struct tw_list *list, void *item)
{
    if (tw_list_reserve(list, list->count + 1) != 0)
        return -1;
    list->items[list->count++] = item;
    return 0;
}

void *tw_list_adopt(struct tw_list *list, void *item)
{
    if (tw_allocated(item) && tw_list_append(list, item) == 0)
        return item;
    free(item);
    return NULL;
}

void *tw_list_add(struct tw_list *list, size_t size)
{
    return tw_list_adopt(list, calloc(1, size));
}

char *tw_list_add_text(struct tw_list *list, const char *text)
{
    return tw_list_adopt(list, strdup(text));
}

void tw_list_remove(struct tw_list *list, const void *item)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i] == item) {
            memmove(list->items + i, list->items + i + 1, (--list->count - i) * sizeof(void *));
            return;
        }
    }
}

void tw_list_sort(const struct tw_list *list, int (*order)(const void *, const void *))
{
    if (list->count > 1)
        qsort(list->items, list->count, sizeof *list->items, order);
}

void tw_list_clear(struct tw_list *list, void (*destroy)(void *item))
{
    for (size_t i = 0; destroy && i < list->count; i++)
        destroy(list->items[i]);
    free(list->items);
    *list = (struct tw_list){0};
}

int tw_descending(double a, double b)
{
    return (a < b) - (a > b);
}

int tw_compare_keys(const void *a, const void *b)
{
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

void tw_keep_item(void *item)
{
    (void)item;
}

static int highest_first(const void *left, const void *right, void *scores)
{
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    int order = tw_descending(((const double *)scores)[a], ((const double *)scores)[b]);
    return order ? order : (a > b) - (a < b);
}

size_t *tw_order_by_score(const double *scores, size_t count)
{
    size_t *order = tw_allocated(scores ? calloc(count + 1, sizeof *order) : NULL);
    for (size_t i = 0; order && i < count; i++)
        order[i] = i;
    if (order)
        qsort_r(order, count, sizeof *order, highest_first, (void *)scores);
    return order;
}
