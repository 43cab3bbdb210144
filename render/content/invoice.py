"""The content of an invoice, credit note, quote, purchase order or delivery note."""

import datetime
from decimal import Decimal
from functools import cached_property
from random import Random
from typing import Literal

from render.content.business import BusinessDocument, Entry
from render.content.business_wording import Era, sample_element
from render.content.catalog import Catalog
from render.content.invoice_totals import Charges, Totals, compute_totals
from render.content.item_table import ItemTableBuilder, count_items, sample_column_keys
from render.content.line_items import ItemOptions, LineItemSampler, Trade, load_trades
from render.content.locale import Locale
from render.content.parties import Party, build_party, sample_address
from render.content.records import TableContent
from render.content.tax_summary import TaxSummaryLayout, build_tax_table
from render.content.weighted_choice import sample_weighted_key

DocumentType = Literal["invoice", "credit_note", "quote", "purchase_order", "delivery_note"]

DOCUMENT_TYPE_WEIGHTS: dict[DocumentType, float] = {
    "invoice": 87,
    "credit_note": 3,
    "quote": 4,
    "purchase_order": 4,
    "delivery_note": 2,
}
PAYMENT_DAY_COUNTS = (14, 14, 15, 20, 30, 30, 30, 30, 45, 60)
_NUMBER_PATTERNS = (
    *("{digit}#####", "{digit}######", "{digit}#######", "00{digit}#####", "{prefix}-{digit}#####", "{prefix}######"),
    *("{year}-#####", "{prefix}-{year}-####", "{digit}####/{year}", "{prefix}{yy}{mm}-####", "{yy}-######"),
    "{prefix}/{yy}/#####",
)
_GOODS_DETAILS = ("salesperson", "ship_via", "ship_date", "delivery_terms", "terms", "tracking_number", "warehouse")
_SERVICE_DETAILS = ("salesperson", "project", "terms", "period", "contract")
_OFFICE_DETAILS = ("ordered_by", "department", "cost_centre", "approved_by", "payment_method")


class InvoiceSource(BusinessDocument):
    """A `TableSource` of line items, with everything that is printed round them.

    `sender` is the supplier and `recipient` the customer, except on a purchase order.
    """

    def __init__(
        self,
        locale: Locale,
        rng: Random,
        catalog: Catalog | None = None,
        era: Era = "modern",
        second_locale: Locale | None = None,
        document_type: DocumentType | None = None,
    ) -> None:
        super().__init__(locale, rng, era, second_locale)
        self.document_type = document_type or sample_weighted_key(DOCUMENT_TYPE_WEIGHTS, rng)
        self.title = self.get_term(f"documents.{self.document_type}.title")
        self.trade = None if catalog else self._sample_trade(rng)
        self._sector = self.trade.sector if self.trade else "goods"
        self.row_count_hint = round(1.3 * (12 if self._sector == "goods" else 6.5) ** rng.random())
        self.payment_day_count = sample_element(PAYMENT_DAY_COUNTS, rng)
        self.due_date = self.date + datetime.timedelta(self.payment_day_count)
        self._sample_parties(rng)

        is_priced = self.document_type != "delivery_note"
        column_keys = sample_column_keys(self._sector, era == "archive", is_priced, rng)
        if not self.wording.table["taxed_share"]:
            column_keys = tuple(key for key in column_keys if key != "tax_rate")
        options = self._sample_item_options(column_keys, rng)
        self._charges = self._sample_charges("tax_rate" in column_keys, rng)
        self._has_tax_rate_line = rng.random() < 0.25
        self._discount_sign = sample_element(("", "-"), rng)
        sampler = LineItemSampler(self.wording, options, self.create_rng("items"))
        if self.trade:
            items = sampler.iterate_trade(self.trade, self.second_wording)
        else:
            items = sampler.iterate_catalog(catalog or ())
        self._table_builder = ItemTableBuilder(self, items, column_keys, self._sector, options.is_hourly, rng)

    def get_caption(self, key: str) -> str:
        is_supplier_addressed = key == "bill_to" and self.document_type == "purchase_order"
        return super().get_caption("vendor" if is_supplier_addressed else key)

    def build_table(self, row_count: int, max_column_count: int) -> TableContent:
        """Return `row_count` rows. A description may have a newline before its detail line."""
        return self._table_builder.build_table(row_count, max_column_count)

    def build_totals(self, table: TableContent, max_line_count: int = 8) -> list[Entry]:
        """Return the totals of `table`, ending in the total or the balance due. A delivery note has none.

        A charge that does not fit in `max_line_count` is not made, so the lines returned always add up.
        """
        if self.document_type == "delivery_note":
            return []
        entries: list[Entry] = []
        for charges in (self._charges, Charges(self._charges.has_tax, self._charges.tax_part_count), Charges()):
            entries = self._build_total_entries(self._compute_totals(table, charges), charges)
            for optional_key in ("tax_rate", "tax_component", "subtotal"):
                if len(entries) > max_line_count:
                    entries = [entry for entry in entries if entry.key != optional_key]
            if len(entries) <= max_line_count:
                break
        return entries

    def build_tax_summary(self, table: TableContent, layout: TaxSummaryLayout = "rows") -> TableContent | None:
        """Return each tax rate with its base and amount. It agrees with totals of two or more lines."""
        charges = self._charges
        if self.document_type == "delivery_note" or charges.discount_rate or charges.shipping:
            return None
        tax_lines = self._compute_totals(table, charges).tax_lines
        return build_tax_table(self, tax_lines, layout) if tax_lines else None

    def build_remittance(self, totals: list[Entry]) -> list[Entry]:
        """Return the entries of a payment slip. The last has no text: the customer writes in the amount enclosed."""
        if self.document_type != "invoice":
            return []
        keys = ("invoice_number", "customer_number", "due_date")
        entries = [entry for entry in self.references if entry.key in keys]
        return [*entries, *totals[-1:], self.build_entry("amount_enclosed", "")]

    @cached_property
    def references(self) -> list[Entry]:
        """The document's number and date, then its other references in order of importance."""
        rng = self.create_rng("references")
        key = f"documents.{self.document_type}"
        year = str(self.date.year)
        prefix = self.wording.sample_text(f"{key}.prefix", rng)
        values = {"prefix": prefix, "year": year, "yy": year[2:], "mm": f"{self.date.month:02}"}
        number = self.wording.expand_template(sample_element(_NUMBER_PATTERNS, rng), rng, values)
        entries = [self.build_entry("invoice_number", number, number, self.get_term(f"{key}.number"))]
        entries.append(self.build_date_entry("date", self.date))
        if self.document_type == "invoice":
            entries.append(self.build_date_entry("due_date", self.due_date))
        elif self.document_type == "quote":
            entries.append(self.build_date_entry("valid_until", self.due_date))
        code_keys = ["customer_number", "order_number", "reference"]
        if self.document_type in ("quote", "purchase_order"):
            code_keys.remove("order_number")
        rng.shuffle(code_keys)
        for code_key in code_keys:
            code = self.wording.sample_text("codes." + code_key, rng)
            entries.append(self.build_entry(code_key, code, code))
        return [*entries, self.build_entry("currency", self.wording.currency, self.wording.currency)]

    @cached_property
    def order_details(self) -> list[Entry]:
        """At least ten entries for key-value grids, the most usual first. None repeats one of `references`."""
        rng = self.create_rng("order_details")
        keys = (_GOODS_DETAILS if self._sector == "goods" else _SERVICE_DETAILS) + _OFFICE_DETAILS
        values = self._template_values | {"contact": self.supplier.person}
        return [self.build_entry(key, self.wording.sample_text("details." + key, rng, values)) for key in keys]

    @cached_property
    def bank_details(self) -> list[Entry]:
        """The sender's bank and account."""
        bank_name = self.wording.sample_text("words.bank", self.create_rng("bank"))
        return [self.build_entry("bank", bank_name), *self.account_details]

    @cached_property
    def ship_to(self) -> Party:
        rng = self.create_rng("ship_to")
        address_lines = sample_address(self.wording, rng) if rng.random() < 0.6 else self.customer.address_lines
        return self.customer._replace(address_lines=address_lines, role="consignee")

    @cached_property
    def tagline(self) -> str:
        """What the sender does, or an empty string."""
        if self.trade is None or self.sender is not self.supplier:
            return ""
        return self.wording.get_terms(f"trades.{self.trade.key}.tagline")[0]

    @cached_property
    def introduction(self) -> str:
        """A sentence to print above the table."""
        return self._sample_sentence(f"documents.{self.document_type}.introduction")

    @cached_property
    def payment_terms(self) -> str:
        """A sentence that agrees with `due_date`; on other documents than invoices, their own terms."""
        return self._sample_sentence(f"documents.{self.document_type}.terms")

    @cached_property
    def notes(self) -> list[str]:
        """Distinct sentences to print below the table, without `payment_terms`."""
        rng = self.create_rng("notes")
        templates = list(self.wording.get_terms("notes.general"))
        if self.document_type == "invoice":
            templates += self.wording.get_terms("notes.invoice")
        if self._sector == "goods" and self.sender is self.supplier:
            templates += self.wording.get_terms("notes.goods")
        values = self._template_values | {"contact": self.sender.person, "phone": self.sender.phone}
        rng.shuffle(templates)
        return [self.wording.expand_template(template, rng, values) for template in templates]

    @cached_property
    def stamp(self) -> str:
        key = "stamps.invoice" if self.document_type == "invoice" else "stamps.general"
        return self._sample_sentence(key)

    @cached_property
    def _template_values(self) -> dict[str, str]:
        format_date = self.locale.format_date
        return {
            "days": str(self.payment_day_count),
            "due_date": format_date(self.due_date, self.date_style),
            "date": format_date(self.date - datetime.timedelta(self._seed % 6), self.table_date_style),
            "month": format_date(self.date - datetime.timedelta(14), "month_year"),
            "supplier": self.supplier.name,
        }

    def _sample_sentence(self, key: str) -> str:
        # A name or date may end in a full stop of its own.
        return self.wording.sample_text(key, self.create_rng(key), self._template_values).replace("..", ".")

    def _sample_trade(self, rng: Random) -> Trade:
        needs_goods = self.document_type in ("purchase_order", "delivery_note")
        trades = [
            trade
            for trade in load_trades().values()
            if (self.era == "modern" or not trade.is_modern) and (trade.sector == "goods" or not needs_goods)
        ]
        return rng.choices(trades, [trade.weight for trade in trades])[0]

    def _sample_parties(self, rng: Random) -> None:
        wording = self.wording
        values = {"trade": wording.sample_text(f"trades.{self.trade.key}.names", rng)} if self.trade else {}
        self.supplier = build_party(wording, wording.sample_text("words.company", rng, values), "supplier", rng)
        is_company = not (self.trade and self.trade.serves_individuals and rng.random() < 0.5)
        customer_name = wording.sample_text("words.company" if is_company else "words.person", rng)
        self.customer = build_party(wording, customer_name, "customer", rng, is_company)
        self.sender, self.recipient = self.supplier, self.customer
        if self.document_type == "purchase_order":
            self.sender, self.recipient = self.customer, self.supplier

    def _sample_item_options(self, column_keys: tuple[str, ...], rng: Random) -> ItemOptions:
        standard_rate, reduced_rate = sample_element(self.wording.tax_rates, rng)
        can_be_hourly = self.trade is not None and self.trade.is_hourly and "unit" not in column_keys
        detail_share = sample_element((0, 0, 0, 0, 0.3, 0.6, 1), rng)
        return ItemOptions(
            standard_tax_rate=standard_rate,
            # Only a column of rates shows the reader which items have the reduced one.
            reduced_tax_rate=reduced_rate if "tax_rate" in column_keys else standard_rate,
            detail_share=detail_share,
            detail_values=self._template_values if detail_share else {},
            has_codes="code" in column_keys,
            has_dates="date" in column_keys,
            has_discounts="discount" in column_keys,
            is_hourly=can_be_hourly and rng.random() < 0.6,
        )

    def _sample_charges(self, has_tax_column: bool, rng: Random) -> Charges:
        has_shipping = self._sector == "goods" and rng.random() < 0.35
        has_deposit = self.document_type == "invoice" and rng.random() < 0.1
        return Charges(
            has_tax=has_tax_column or rng.random() < self.wording.table["taxed_share"],
            tax_part_count=max(1, len(self.wording.get_terms("tax_parts"))),
            discount_rate=Decimal(sample_element((2, 3, 5, 5, 10, 10, 15), rng) if rng.random() < 0.15 else 0),
            shipping=self.wording.convert_price(rng.uniform(5, 60), 2) if has_shipping else Decimal(0),
            deposit_rate=Decimal(sample_element((20, 25, 30, 50), rng) if has_deposit else 0),
        )

    def _compute_totals(self, table: TableContent, charges: Charges) -> Totals:
        items = self._table_builder.get_items(count_items(table.rows))
        return compute_totals(items, charges, self.wording.round_money)

    def _build_total_entries(self, totals: Totals, charges: Charges) -> list[Entry]:
        entries = []
        if totals.discount:
            caption = f"{self.get_caption('discount')} {self.format_percent(charges.discount_rate)}"
            entries.append(self.build_money_entry("discount", totals.discount, caption, self._discount_sign))
        if totals.shipping:
            entries.append(self.build_money_entry("shipping", totals.shipping))
        entries += self._build_tax_entries(totals)
        if entries:
            entries.insert(0, self.build_money_entry("subtotal", totals.subtotal))
        is_payable = self.document_type == "invoice" and not totals.deposit
        caption = self.get_caption("invoice_total" if is_payable else "total")
        entries.append(self.build_money_entry("total", totals.total, caption))
        if totals.deposit:
            entries.append(self.build_money_entry("amount_paid", totals.deposit))
            entries.append(self.build_money_entry("amount_due", totals.total - totals.deposit))
        return entries

    def _build_tax_entries(self, totals: Totals) -> list[Entry]:
        names = self.wording.get_terms("tax_parts") or (self.get_caption("tax"),)
        captions = [f"{names[line.part_index]} {self.format_percent(line.rate)}" for line in totals.tax_lines]
        if len(captions) > 1:
            entries = [
                self.build_money_entry("tax_component", line.amount, caption)
                for line, caption in zip(totals.tax_lines, captions, strict=True)
            ]
            return [*entries, self.build_money_entry("tax", totals.tax, self.get_caption("tax_total"))]
        if captions and self._has_tax_rate_line:
            rate = totals.tax_lines[0].rate
            rate_entry = self.build_entry("tax_rate", self.format_percent(rate), str(rate))
            return [rate_entry, self.build_money_entry("tax", totals.tax)]
        return [self.build_money_entry("tax", totals.tax, caption) for caption in captions]
